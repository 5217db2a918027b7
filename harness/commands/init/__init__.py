"""`init`: a workspace, and a workflow that uses it."""
