"""The processes of the stack. No service imports another."""
