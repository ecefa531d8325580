"""A statement's answer, beside an expected one or another statement's."""
