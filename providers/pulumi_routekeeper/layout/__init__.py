"""Works out a component's tables from its arguments, in plain functions that call no engine."""
