"""Alembic migrations. Every released store must open through them."""
