"""The FastAPI service and its page."""
