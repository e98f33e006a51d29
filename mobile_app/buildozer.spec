# The Android and iOS builds have not been run. docs/app.md gives the steps.

[app]
title = Hushmove
package.name = hushmove
package.domain = org.hushmove
version = 0.1.0

source.dir = .
source.include_exts = py,kv
requirements = python3,kivy,numpy,openssl,sqlite3,websockets,certifi,pyjnius,android

orientation = portrait
fullscreen = 0

android.permissions = INTERNET,ACCESS_FINE_LOCATION,ACCESS_COARSE_LOCATION
# A backup would hold visits and tickets.
android.allow_backup = False
# numpy's recipe needs 24.
android.minapi = 24
android.ndk_api = 24
android.archs = arm64-v8a
android.presplash_color = #0D131E

ios.kivy_ios_url = https://github.com/kivy/kivy-ios
ios.kivy_ios_branch = master
ios.ios_deploy_url = https://github.com/phonegap/ios-deploy
ios.ios_deploy_branch = 1.12.2
ios.codesign.allowed = false

[app@ios]
requirements = python3,kivy,numpy,openssl,websockets,certifi,pyobjus,plyer

[buildozer]
log_level = 2
