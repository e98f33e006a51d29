"""Android's LocationManager. plyer's listener lacks the batched callback that Android 12 and later use."""

# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any

from android import mActivity
from android.permissions import Permission, check_permission, request_permissions
from jnius import PythonJavaClass, autoclass, java_method
from kivy.clock import mainthread

from hushmove import Fix
from hushmove_app.location import DENIED, local_fix

INTERVAL_MS = 30_000
SWITCHED_OFF = "Location is switched off on this phone. Switch it on, then try again."


class Listener(PythonJavaClass):
    """A proxy gets no default methods, so it spells out the whole interface."""

    __javainterfaces__ = ("android/location/LocationListener",)

    def __init__(self, on_fix: Callable[[Fix], None]) -> None:
        self._on_fix = on_fix
        super().__init__()

    @java_method("(Landroid/location/Location;)V", name="onLocationChanged")
    def located(self, location: Any) -> None:
        position = location.getLatitude(), location.getLongitude()
        self._on_fix(local_fix(location.getTime() / 1000, *position, location.getAccuracy()))

    @java_method("(Ljava/util/List;)V", name="onLocationChanged")
    def located_batch(self, locations: Any) -> None:
        for index in range(locations.size()):
            self.located(locations.get(index))

    @java_method("(Ljava/lang/String;)V", name="onProviderEnabled")
    def enabled(self, provider: str) -> None: ...

    @java_method("(Ljava/lang/String;)V", name="onProviderDisabled")
    def disabled(self, provider: str) -> None: ...

    @java_method("(Ljava/lang/String;ILandroid/os/Bundle;)V", name="onStatusChanged")
    def changed(self, provider: str, status: int, extras: Any) -> None: ...

    @java_method("(I)V", name="onFlushComplete")
    def flushed(self, request: int) -> None: ...


class AndroidLocation:
    def __init__(self, on_fix: Callable[[Fix], None], on_refusal: Callable[[str], None]) -> None:
        self._on_refusal = on_refusal
        self._listener = Listener(on_fix)
        self._manager = mActivity.getSystemService("location")
        self._wanted = self._asked = False

    def start(self) -> None:
        self._wanted = True
        if check_permission(Permission.ACCESS_FINE_LOCATION):
            self._listen()
        elif self._asked:
            # The prompt pauses and resumes the app, so asking on every start would never end.
            self._on_refusal(DENIED)
        else:
            self._asked = True
            # Android 12 ignores a request for the fine permission alone.
            wanted = [Permission.ACCESS_FINE_LOCATION, Permission.ACCESS_COARSE_LOCATION]
            request_permissions(wanted, mainthread(self._answered))

    def stop(self) -> None:
        self._wanted = False
        self._manager.removeUpdates(self._listener)

    def _answered(self, permissions: list[str], grants: list[bool]) -> None:
        if self._wanted:
            self.start()

    def _listen(self) -> None:
        providers = [name for name in ("gps", "network") if self._manager.isProviderEnabled(name)]
        if not providers:
            self._on_refusal(SWITCHED_OFF)
        looper = autoclass("android.os.Looper").getMainLooper()
        for provider in providers:
            # No least distance: a stay is found from fixes that do not move.
            self._manager.requestLocationUpdates(provider, INTERVAL_MS, 0.0, self._listener, looper)
