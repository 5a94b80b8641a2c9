$files = Get-ChildItem ([IO.Path]::GetTempPath()) -Filter "tdscript-$tag*"
foreach ($file in $files | Where-Object Extension -eq .pid) {
    $process = Get-Process -Id (Get-Content $file) -ErrorAction Ignore
    # A process that started after the file was written has only reused the pid.
    if ($process -and $process.StartTime -le $file.LastWriteTime.AddSeconds(1)) { $process.Kill($true) }
}
# The files of a scheduled task have its name.
foreach ($name in $files | ForEach-Object BaseName | Where-Object { $_ -like '*task' } | Select-Object -Unique) {
    $null = schtasks /delete /tn $name /f 2>&1
}
$files | Remove-Item -ErrorAction Ignore
# A task does not exist if its creation failed.
exit 0
