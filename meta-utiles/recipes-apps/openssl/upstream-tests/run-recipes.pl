#!/usr/bin/perl -w
# SPDX-License-Identifier: MIT
#
# usage: run-recipes.pl SECONDS RECIPE...
#
# Runs recipes of OpenSSL's test suite from the tree at $TOP, each for at most
# SECONDS.  For each it prints "result RECIPE VERDICT DETAIL", after the
# evidence for a failure.  The verdicts are:
#
#   protected  It passed, and unlocked a tile.
#   no-tile    It passed without.
#   failed     It failed, or skipped all of its tests.

use strict;

use File::Path qw(make_path remove_tree);
# A recipe shares this package, and expects the built-in time().
use Time::HiRes ();

# An emulator takes seconds to compile these.  So they are loaded once, and each
# recipe runs in a fork.
use Test2::API qw(test2_reset_io test2_start_preload test2_stop_preload);
BEGIN { test2_start_preload() }
use File::Compare ();
use OpenSSL::Test ();
use OpenSSL::Test::Simple ();
use OpenSSL::Test::Utils ();
use TLSProxy::Proxy ();
# Without this, a recipe would take every feature to be enabled, and no protocol.
use configdata ();

my $SECURITYFS = '/sys/kernel/security/utile';
my $LOG = '/tmp/recipe.log';
my $CONTEXT = 12;
my $FAILURES_SHOWN = 4;

my ($seconds, @recipes) = splice @ARGV;

sub lines_of {
    my ($path) = @_;

    open my $file, '<', $path or die "$path: $!\n";
    return <$file>;
}

sub counters {
    return { map { /(\w+)=(\d+)/g } lines_of("$SECURITYFS/stats") };
}

sub unlocks_between {
    my ($before, $after) = @_;

    return $after->{hits} - $before->{hits};
}

sub become_recipe {
    ($0) = @_;
    setpgrp;
    open STDOUT, '>', $LOG or die "$LOG: $!\n";
    open STDERR, '>&', \*STDOUT or die "$LOG: $!\n";
    test2_reset_io();
    test2_stop_preload();
    do $0;
    die $@ if $@;
    exit;
}

# Returns why the recipe itself failed, or nothing.
sub execute {
    my ($recipe) = @_;
    my $late;

    make_path($ENV{RESULT_D});
    my $pid = fork // die "fork: $!\n";
    become_recipe("$ENV{TOP}/test/recipes/$recipe.t") if !$pid;

    local $SIG{ALRM} = sub { $late = kill KILL => -$pid };
    alarm $seconds;
    waitpid $pid, 0;
    my $status = $?;
    alarm 0;
    kill KILL => -$pid;
    remove_tree($ENV{RESULT_D});

    return "it did not end in $seconds seconds" if $late;
    return $status ? "its wait status was $status" : ();
}

# A test that expects an error would take these for one: a program that cannot
# be run, SIGILL, SIGBUS or SIGSEGV, and libutile's last words.
sub is_crash {
    return $_[0] =~ / => (?:126|127|132|135|139)$|libutile: /;
}

sub show_failures {
    my ($log) = @_;
    my @failures = grep { $log->[$_] =~ /^\s*not ok/ || is_crash($log->[$_]) } 0 .. $#$log;
    my $next = 0;

    splice @failures, $FAILURES_SHOWN if @failures > $FAILURES_SHOWN;
    for my $last (@failures, $#$log) {
        $next = $last - $CONTEXT if $next < $last - $CONTEXT;
        print @$log[$next .. $last];
        $next = $last + 1;
    }
    print "\n";
}

sub judge {
    my ($recipe) = @_;
    my ($before, $start) = (counters(), Time::HiRes::time());
    my @faults = execute($recipe);
    my ($after, $took) = (counters(), Time::HiRes::time() - $start);
    my @log = lines_of($LOG);

    push @faults, 'a test failed' if grep { /^not ok/ && !/# TODO/ } @log;
    push @faults, 'a program crashed or is missing' if grep { is_crash($_) } @log;
    if (my $count = $after->{violations} - $before->{violations}) {
        push @faults, "there were $count violations";
        system "timeout 1 cat $SECURITYFS/events | head -n $FAILURES_SHOWN";
    }
    if (@faults) {
        show_failures(\@log);
        return failed => join '; ', @faults;
    }

    my @tests = grep { /^ok / } @log;
    my @skips = map { /^(?:1\.\.0|ok \d+) # skip\s*(.*)/i } @log;
    return failed => 'it ran no test: ' . ($skips[0] // 'no reason given') if @skips >= @tests;

    my $detail = sprintf '%d passed and %d skipped in %.1f s',
        @tests - @skips, scalar @skips, $took;
    return unlocks_between($before, $after) ? 'protected' : 'no-tile', $detail;
}

# If the policy were not in force, every recipe would pass and use no tile.
my $before = counters();
system("$ENV{TOP}/apps/openssl", qw(rand -out /dev/null 1)) == 0 or die "openssl failed\n";
unlocks_between($before, counters()) or die "openssl used no tile\n";

$| = 1;
print join(' ', 'result', $_, judge($_)), "\n" for @recipes;
