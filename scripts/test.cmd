@echo off
rem scripts/test, for Windows. Tests that need another program are skipped, and named at the end.
setlocal
call "%~dp0prepare.cmd" -r requirements-dev.txt -c constraints.txt
if errorlevel 1 exit /b 1
cd /d "%~dp0.."
if "%~1"=="" (
    .venv\Scripts\python.exe -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not thorough"
) else (
    .venv\Scripts\python.exe -m pytest %*
)
