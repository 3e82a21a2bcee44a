"""Model VPC route tables. `vpcs`, `table` and `association` hold state. The rest are actions."""
