"""What an operator does with the call log and with a data folder: audit, back up and restore."""
