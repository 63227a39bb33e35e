"""How the server stores passwords."""

from django.contrib.auth.hashers import PBKDF2PasswordHasher


class GeneratedPasswordHasher(PBKDF2PasswordHasher):
    """Every password here is 79 random bits, and nobody can choose another.

    Django's million rounds protect guessable ones, at a third of a second of CPU for each attempt to log in.
    """

    iterations = 20_000
