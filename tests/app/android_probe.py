"""The probe, with the app set up as on Android. The phone's side is an imitation that the test steers."""

import sys
from pathlib import Path
from types import SimpleNamespace

import probe


class Phone:
    def __init__(self):
        self.granted = False
        self.prompts = []
        self.listeners = {}
        manager = SimpleNamespace(
            isProviderEnabled=lambda provider: True,
            requestLocationUpdates=lambda provider, *terms: self.listeners.update({provider: terms[2]}),
            removeUpdates=lambda listener: self.listeners.clear(),
        )
        modules = {
            "android": {"mActivity": SimpleNamespace(getSystemService={"location": manager}.get)},
            "android.storage": {"app_storage_path": Path.cwd},
            "android.permissions": {
                "Permission": SimpleNamespace(ACCESS_FINE_LOCATION="fine", ACCESS_COARSE_LOCATION="coarse"),
                "check_permission": lambda permission: self.granted,
                "request_permissions": lambda *prompt: self.prompts.append(prompt),
            },
            "jnius": {
                "PythonJavaClass": object,
                "autoclass": lambda name: SimpleNamespace(getMainLooper=object),
                "java_method": lambda signature, name: lambda method: method,
            },
        }
        sys.modules.update({name: SimpleNamespace(**members) for name, members in modules.items()})

    def answer(self, question, argument):
        match question:
            case "phone":
                return {
                    "prompts": [wanted for wanted, _ in self.prompts],
                    "providers": sorted(self.listeners),
                }
            case "permit":
                self.granted = argument
                wanted, callback = self.prompts[-1]
                callback(wanted, [argument] * len(wanted))
            case "fixes":
                batch = [location(*fix) for fix in argument]
                self.listeners["gps"].located_batch(
                    SimpleNamespace(size=batch.__len__, get=batch.__getitem__)
                )
        return probe.answer(question, argument)


def location(seconds, lat, lon):
    return SimpleNamespace(
        getTime=lambda: int(seconds * 1000),
        getLatitude=lambda: lat,
        getLongitude=lambda: lon,
        getAccuracy=lambda: 8.0,
    )


if __name__ == "__main__":
    from hushmove_app import desktop
    from hushmove_app.phone import android_host

    phone = Phone()
    phone.granted = "granted" in sys.argv
    probe.listen(phone.answer)
    desktop.run(android_host(), desktop.PHONE)
