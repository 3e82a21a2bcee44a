name: ${PROJECT}
description: ${DESCRIPTION}
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
template:
  description: A VPC with public, private and data tiers, routed by Routekeeper
  config:
    aws:region:
      description: The AWS region
      default: us-east-1
config:
  cidrBlock:
    description: The VPC's IPv4 block, from /16 to /23
    type: string
    default: 10.0.0.0/16
  zones:
    description: The letters of its availability zones, from a to h
    type: array
    items: {type: string}
    default: [a, b, c]
  sharedNatZone:
    description: The zone of one NAT gateway that serves all. Empty builds one a zone
    type: string
    default: ""
  ipv6:
    description: Make the VPC dual-stack
    type: boolean
    default: false
  privateRoutes:
    description: More routes for the private tier, as a target for each destination
    type: object
    default: {}
