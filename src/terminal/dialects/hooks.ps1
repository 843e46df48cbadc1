# Paddock's hooks for an interactive PowerShell, read after the user's profiles. The folder and the marks are those
# of hooks.bash. It asks only once, for what tells our marks from any other output.

Import-Module PSReadLine
Set-PSReadLineOption -HistorySaveStyle SaveNothing
if (-not [IO.File]::Exists("$__paddock_dir/ask")) { return }
[IO.File]::AppendAllText("$__paddock_dir/ask", "`n? 1 hello pwsh $PID`n")
$global:__paddock = @{
    Answers = [IO.StreamReader]::new("$__paddock_dir/answer")
    Next = 1
    ReadLine = $function:PSConsoleHostReadLine
}
$__paddock.Nonce = $__paddock.Answers.ReadLine().Split(' ')[1]
$__paddock.Answers.Dispose()
if (-not $__paddock.Nonce) { return }

function global:__paddock_mark($body) { "`e]7770;$($__paddock.Nonce);$body`a" }

# A failure has no number of its own. It is a program's if no error came with it, and else counts as 1.
function global:__paddock_status($succeeded) {
    $code = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
    $failed = $Error.Count -gt 0 -and -not [object]::ReferenceEquals($Error[0], $__paddock.LastError)
    if ($succeeded -and $__paddock.Parses) { 0 }
    elseif (-not $failed -and $__paddock.Parses) { if ($code) { $code } }
    elseif ($code -eq $__paddock.LastCode) { 1 }
}

# The host calls this for each line, just after it has drawn the prompt, and no command has a reason to.
function global:PSConsoleHostReadLine {
    $succeeded = $?
    if ($__paddock.Started) { $__paddock.Next++ }
    $status = if ($__paddock.Started) { __paddock_status $succeeded }
    [Console]::Write((__paddock_mark "N;$($__paddock.Next);$status") + (__paddock_mark "R;$($__paddock.Next)"))

    $line = & $__paddock.ReadLine
    if ($line -eq '__paddock_command') { $line = [IO.File]::ReadAllText("$__paddock_dir/command").TrimEnd() }
    $__paddock.Started = $line -and $line -notmatch '^\s*(#[^\n]*)?$'
    if ($__paddock.Started) {
        $faults = $null
        $null = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$faults)
        $__paddock.Parses = $faults.Count -eq 0
        $__paddock.LastError = if ($Error.Count -gt 0) { $Error[0] }
        $__paddock.LastCode = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
        [Console]::Write((__paddock_mark "S;$($__paddock.Next)"))
    }
    __paddock_wrap_prompt
    $line
}

# A theme may have defined the prompt anew.
function global:__paddock_wrap_prompt {
    if ("$function:prompt".Contains('__paddock')) { return }
    $__paddock.Prompt = $function:prompt
    function global:prompt {
        $text = & $__paddock.Prompt
        (__paddock_mark 'E') + (__paddock_mark 'B') + $text + (__paddock_mark 'D')
    }
}
__paddock_wrap_prompt
