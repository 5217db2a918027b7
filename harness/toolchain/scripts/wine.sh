# wine.sh ROOT PROGRAM ARGUMENTS...: run a Windows program with the Wine that is installed at ROOT.
#
# Each call has a prefix and a server of its own, which end with it. The prefix is laid out here,
# since `wineboot` would take 700 MB and many seconds, and start services that Python does not need.
set -u
root=$1
shift
libraries=$root/usr/lib/x86_64-linux-gnu
server=$root/usr/lib/wine/wineserver64

WINEPREFIX=$(mktemp -d "$PWD/wine-XXXXXX")
mkdir -p "$WINEPREFIX/drive_c/windows" "$WINEPREFIX/drive_c/user" "$WINEPREFIX/dosdevices"
ln -s "$libraries/wine/x86_64-windows" "$WINEPREFIX/drive_c/windows/system32"
ln -s ../drive_c "$WINEPREFIX/dosdevices/c:"
ln -s / "$WINEPREFIX/dosdevices/z:"
printf '%s\n' 'WINE REGISTRY Version 2' '#arch=win64' | tee "$WINEPREFIX/system.reg" >"$WINEPREFIX/user.reg"
printf '%s\n' '[Software\\Wine]' '"Version"="win10"' >>"$WINEPREFIX/user.reg"
# Python 3.10 gets its random numbers from a provider that `wineboot` would have registered.
printf '%s\n' '[Software\\Microsoft\\Cryptography\\Defaults\\Provider Types\\Type 001]' '"Name"="RSA"' \
    '[Software\\Microsoft\\Cryptography\\Defaults\\Provider\\RSA]' '"Image Path"="rsaenh.dll"' \
    '"Type"=dword:00000001' >>"$WINEPREFIX/system.reg"

export WINEPREFIX WINEDEBUG=-all LC_ALL=C.UTF-8 LD_LIBRARY_PATH="$libraries"
# Microsoft's C runtime where a program brings it: it is the maths library that Windows users have.
export WINEDLLOVERRIDES='ucrtbase=n,b;wineboot.exe,winedbg.exe=d'
# Debian copies zlib1.dll into Wine only when it installs the package.
export WINEPATH="${WINEPATH:-};Z:$root/usr/x86_64-w64-mingw32/lib"
export WINDIR='C:\windows' COMSPEC='C:\windows\system32\cmd.exe' USERPROFILE='C:\user'
export PROCESSOR_ARCHITECTURE=AMD64
ulimit -d 4194304 2>/dev/null

"$server" --persistent=0 >/dev/null

# This ends when the program does, or when the harness dies and so closes our output.
tail -f /dev/null &
lifeline=$!
run() {
    "$root/usr/lib/wine/wine64" "$@" 2>&1 >&3
    echo $? >"$WINEPREFIX/status"
    kill $lifeline
}
exec 4<&0 # a background job would lose our input
{
    # Python on Wine needs pipes for all three streams.
    if [ -p /dev/fd/4 ]; then run "$@" <&4; else : | run "$@"; fi | cat >&2
} 3>&1 &
wait $lifeline 2>/dev/null

"$server" --kill
"$server" --wait
wait
status=$(cat "$WINEPREFIX/status")
rm -rf "$WINEPREFIX"
exit "$status"
