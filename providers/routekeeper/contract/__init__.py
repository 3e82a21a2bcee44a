"""What Routekeeper assumes of EC2, as plain calls that any account can be asked to answer."""
