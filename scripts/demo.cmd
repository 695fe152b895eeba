@echo off
rem scripts/demo, for Windows.
call "%~dp0prepare.cmd" -e core -e plugins/bevy
if errorlevel 1 exit /b 1
"%~dp0..\.venv\Scripts\python.exe" -m gamemcp demo %*
