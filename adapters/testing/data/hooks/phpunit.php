<?php
// Has PHPUnit write a JUnit report for rfsm. Every PHP that a test command starts loads this.
(function () {
    $words = $_SERVER['argv'] ?? [''];
    if (!preg_match('~(^|/)(phpunit|pest)(\.phar)?$~', $words[0]) || !function_exists('shell_exec')) {
        return;
    }
    $ours = shell_exec('/bin/sh ' . __DIR__ . '/claim.sh PHPUnit ' . getmypid() . ' 2>/dev/null');
    if (!$ours) {
        return;
    }

    // It writes only one, so a project that asks for its own gets a copy.
    $theirs = null;
    foreach (['phpunit.xml.dist', 'phpunit.dist.xml', 'phpunit.xml'] as $config) {
        $text = is_file($config) ? preg_replace('~<!--.*?-->~s', '', file_get_contents($config)) : '';
        if (preg_match('~<(?:junit outputFile|log type="junit" target)="([^"]+)"~', $text, $found)) {
            $theirs = $found[1];
        }
    }
    $kept = [array_shift($words), '--log-junit', $ours];
    while (($word = array_shift($words)) !== null) {
        if (preg_match('~^--log-junit(?:=(.*))?$~', $word, $found)) {
            $theirs = $found[1] ?? array_shift($words);
        } else {
            $kept[] = $word;
        }
    }
    $_SERVER['argv'] = $GLOBALS['argv'] = $kept;
    $_SERVER['argc'] = $GLOBALS['argc'] = count($kept);
    if ($theirs) {
        $theirs = $theirs[0] === '/' ? $theirs : getcwd() . "/$theirs";
        register_shutdown_function(function () use ($ours, $theirs) {
            is_dir(dirname($theirs)) || mkdir(dirname($theirs), 0777, true);
            is_file($ours) && copy($ours, $theirs);
        });
    }
})();
