"""What Chairside tells chairs: flags, progress, decisions and studies, and their pages."""
