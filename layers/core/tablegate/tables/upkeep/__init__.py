"""What the operator's commands do to tables: installing, erasing and reconciling."""
