"""The routes with which chairs run a cycle, one module for each page or group of forms."""
