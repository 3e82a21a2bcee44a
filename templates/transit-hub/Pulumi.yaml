name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
template:
  description: Production, development and shared VPCs around a transit gateway, with central egress
  config:
    aws:region:
      description: The AWS region
      default: us-east-1
    egressBlock:
      description: The block of the egress VPC, which has a NAT gateway in each zone
      default: 10.255.0.0/22
config:
  supernet:
    description: The IPv4 block that holds every VPC
    type: string
    default: 10.0.0.0/8
  spokes:
    description: By name, each spoke's block and its segment (production, development or shared)
    type: object
    default: {}
  zones:
    description: The letters of the availability zones, from a to g
    type: array
    items: {type: string}
    default: [a, b]
  egressBlock:
    description: The block of a VPC with a NAT gateway in each zone. Empty means no internet
    type: string
    default: ""
  inspectionBlock:
    description: The block of a VPC with a Network Firewall in each zone. Empty means no firewall
    type: string
    default: ""
