"""A stand-in for Pulumi's engine that runs in the test's process.

The program, the SDK, the SDK's host for dynamic providers and the provider are all real. Whatever
the stand-in does not model raises `NotModelled`: mark such a test `real_engine`.
"""
