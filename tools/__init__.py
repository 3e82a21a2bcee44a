"""These scripts run the demo, and fetch the programs that the tests need."""
