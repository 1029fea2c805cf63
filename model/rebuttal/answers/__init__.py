"""Sets criticisms beside their answers, and finds what a reviewer added."""
