"""Who is visiting, and what is theirs."""

import hashlib
from pathlib import Path

from opendeep.apps.common.path_redactor import PathRedactor
from opendeep.apps.ui.threads import Threads
from opendeep.apps.ui.uploads import Uploads
from opendeep.core.settings import Settings


class Visitor:
    """Nothing is written until they ask or upload something."""

    def __init__(self, settings: Settings, *, login: str = "", cookie: str = "") -> None:
        self.login = login
        self.id = hashlib.sha256(f"{login}:{cookie}".encode()).hexdigest()[:32]
        home = settings.home.resolve()
        self.threads = Threads(home / "visitors" / self.id / "threads")
        self.uploads = Uploads(home / "visitors" / self.id / "uploads", home)
        private = [self.uploads.folder, home, settings.models_dir, *(Path(path).parent for path in settings.docs)]
        self.without_paths = PathRedactor.of_folders(private).everywhere
