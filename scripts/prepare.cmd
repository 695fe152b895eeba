@echo off
rem Makes .venv with Python 3.12 or later, and passes the arguments to pip.
setlocal
cd /d "%~dp0.."
set "NEW_ENOUGH=import sys; sys.exit(sys.version_info < (3, 12))"
if not exist .venv\Scripts\python.exe py -3 -c "%NEW_ENOUGH%" 2>nul && py -3 -m venv .venv
if not exist .venv\Scripts\python.exe python -c "%NEW_ENOUGH%" 2>nul && python -m venv .venv
if not exist .venv\Scripts\python.exe uv venv --seed --python 3.12 .venv 2>nul
if not exist .venv\Scripts\python.exe (
    echo This needs Python 3.12 or later. Install it from python.org, or install uv, and run this again.
    exit /b 1
)
set GAMEMCP_RELEASE=1
.venv\Scripts\python.exe -m pip install --quiet --disable-pip-version-check %*
