"""The worker. docs/clients.md, in the repository, describes the protocol that it follows."""
