name: network
description: Public, private and data tiers in three zones, routed by Routekeeper
runtime:
  name: python
  options:
    virtualenv: .venv
config:
  # To route a VPC that exists, set these four.
  vpcId:
    description: The VPC to route. Empty builds a new one with pulumi-aws
    type: string
    default: ""
  subnetIds:
    description: Its subnets by tier (public, private, data) and then by zone
    type: object
    default: {}
  internetGatewayId:
    description: Its internet gateway
    type: string
    default: ""
  natGatewayIds:
    description: Its NAT gateways by zone. One serves all zones; several serve one each
    type: object
    default: {}

  # For a new VPC.
  cidrBlock:
    description: The new VPC's IPv4 block, from /16 to /23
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

  # For either.
  publicRoutes:
    description: More routes for the public tier, as a target for each destination
    type: object
    default: {}
  privateRoutes:
    description: More routes for the private tier, as a target for each destination
    type: object
    default: {}
  dataRoutes:
    description: Routes for the data tier, as a target for each destination
    type: object
    default: {}
  transitRouteTableId:
    description: A transit gateway route table to put transitRoutes in
    type: string
    default: ""
  transitRoutes:
    description: An attachment, or "blackhole", for each CIDR block
    type: object
    default: {}
  transitRoutesName:
    description: The Pulumi name of the transit routes. Changing it deletes none of them
    type: string
    default: transit
  onLoss:
    description: Empty stops a run that would cut traffic unasked. fail stops more, and warn never stops
    type: string
    default: ""
  acceptedLosses:
    description: The destinations that a tier or a subnet may lose, as a list under its name or ID
    type: object
    default: {}
  waitUntilReady:
    description: Hold the run until reads show every route of the VPC at work
    type: boolean
    default: false
