"""What `tablegate doctor` checks. A check yields a Fault for each mismatch, and changes nothing of the workspace's."""
