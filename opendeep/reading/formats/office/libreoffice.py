"""Has LibreOffice save an old file in a present format."""

import asyncio
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from opendeep.core.errors import ReadError
from opendeep.core.messages import Message
from opendeep.reading.formats.job import ParseJob

_PLACES = (
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)
# No macro runs and no link is followed. Whatever would connect anyway is sent to a closed port.
_SETTINGS = {
    "Office.Common/Security/Scripting": {"DisableMacrosExecution": "true", "BlockUntrustedRefererLinks": "true"},
    "Office.Writer/Content/Update": {"Link": "2"},
    "Office.Calc/Content/Update": {"Link": "1"},
    "Inet/Settings": {
        "ooInetProxyType": "2",
        "ooInetNoProxy": "",
        **{f"ooInet{scheme}ProxyName": "127.0.0.1" for scheme in ("HTTP", "HTTPS")},
        **{f"ooInet{scheme}ProxyPort": "9" for scheme in ("HTTP", "HTTPS")},
    },
}
_FILTERS = {"doc": "MS Word 97", "ppt": "MS PowerPoint 97", "xlsb": "Calc MS Excel 2007 Binary"}


def libreoffice_path() -> str | None:
    return next(filter(None, map(shutil.which, _PLACES)), None)


async def converted(data: bytes, ending: str, wanted: str, job: ParseJob) -> bytes:
    if not (program := libreoffice_path()):
        raise ReadError(Message("reading.needs_libreoffice", format=wanted))
    async with job.turn("LibreOffice", 1) as seconds:
        with TemporaryDirectory(prefix="opendeep-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            (source := folder / f"file.{ending}").write_bytes(data)
            profile = f"-env:UserInstallation={_new_profile(folder).as_uri()}"
            options = ("--headless", "--norestore", f"--infilter={_FILTERS[ending]}", "--convert-to", wanted)
            await _run([program, profile, *options, "--outdir", name, str(source)], seconds)
            if not (result := source.with_suffix(f".{wanted}")).is_file():
                raise ReadError(Message("reading.libreoffice_failed"))
            return result.read_bytes()


def _new_profile(folder: Path) -> Path:
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, values in _SETTINGS.items()
        for name, value in values.items()
    )
    (user := folder / "profile" / "user").mkdir(parents=True)
    registry = f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    (user / "registrymodifications.xcu").write_text(registry, "utf-8")
    return user.parent


async def _run(command: list[str], seconds: float) -> None:
    quiet = asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        *command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    try:
        await asyncio.wait_for(process.wait(), seconds)
    except TimeoutError:
        raise ReadError(Message("reading.file_timed_out")) from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                if sys.platform == "win32":
                    process.kill()
                else:  # the program is a launcher with children
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
