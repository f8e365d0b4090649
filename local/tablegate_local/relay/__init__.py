"""`tablegate stdio`: a local client's messages, passed on to `serve` and back."""
