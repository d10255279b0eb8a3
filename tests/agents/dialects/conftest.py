from tests.support.fixtures import web  # noqa: F401  (the towers, in place of the other agents' web)
