"""What Android and iOS lend to the app: a private folder that no backup holds, and their location."""

from pathlib import Path

from hushmove import StateError
from hushmove_app.host import Host


def android_host() -> Host:
    from android.storage import app_storage_path

    from hushmove_app.location.android import AndroidLocation

    # buildozer.spec turns backups off.
    return Host(Path(app_storage_path()) / "hushmove", location=AndroidLocation)


def ios_host() -> Host:
    from pyobjus import autoclass, objc_str

    from hushmove_app.location.ios import IosLocation

    folder = Path.home() / "Library" / "Application Support" / "hushmove"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    url = autoclass("NSURL").fileURLWithPath_(objc_str(str(folder)))
    yes = autoclass("NSNumber").numberWithInt_(1)
    if not url.setResourceValue_forKey_error_(yes, objc_str("NSURLIsExcludedFromBackupKey"), None):
        raise StateError("iOS would not keep the app's folder out of backups.")
    return Host(folder, location=IosLocation)
