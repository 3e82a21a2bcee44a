"""What routing means for traffic: layouts, losses, traces and audits. All of it is pure."""
