name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
template:
  description: Spoke VPCs around a transit gateway, routed both ways by Routekeeper
  config:
    aws:region:
      description: The AWS region
      default: us-east-1
config:
  supernet:
    description: The IPv4 block that holds every spoke
    type: string
    default: 10.0.0.0/8
  spokes:
    description: Each spoke's block, from /16 to /25, by name. Set at least one
    type: object
    default: {}
  zones:
    description: The letters of the availability zones, from a to h
    type: array
    items: {type: string}
    default: [a, b]
