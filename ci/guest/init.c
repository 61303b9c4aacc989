// SPDX-License-Identifier: MIT
/*
 * Process 1 of the lab's guest: sets the system up, runs one program and resets the machine.
 *
 * usage: init run|shell LINE
 *
 * The program's arguments are in /lab/argv, each ended by a zero byte. LINE is a serial line to
 * the host that the kernel's log does not use. "shell" makes it the program's terminal. "run"
 * sends frames over it, which utiles_lab/frames.py reads: a type byte, a 16-bit little-endian
 * length, and that many bytes.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum frame_type {
	FRAME_STDOUT = '1',
	FRAME_STDERR = '2',
	FRAME_EXIT = 'x',	/* "STATUS TAINT", in decimal */
};

#define FRAME_HEADER	3
#define FRAME_MAX	4096

#define REAP_STEP_US	10000
#define REAP_STEPS	500

static int line;

static int check(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void mount_at(const char *type, const char *path)
{
	if (mkdir(path, 0755) && errno != EEXIST)
		err(1, "%s", path);
	check(mount(type, path, type, 0, NULL), path);
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = check(socket(AF_INET, SOCK_DGRAM, 0), "socket");

	check(ioctl(fd, SIOCSIFFLAGS, &request), "loopback");
	close(fd);
}

static void install_busybox(void)
{
	int status;

	if (!check(fork(), "fork")) {
		execl("/bin/busybox", "/bin/busybox", "--install", "-s", "/bin", NULL);
		err(1, "busybox");
	}
	if (wait(&status) < 0 || status)
		errx(1, "cannot install busybox's commands");
}

static void set_up_system(void)
{
	mount_at("proc", "/proc");
	mount_at("sysfs", "/sys");
	mount_at("securityfs", "/sys/kernel/security");
	mount_at("cgroup2", "/sys/fs/cgroup");
	mount_at("devtmpfs", "/dev");
	mount_at("devpts", "/dev/pts");
	mount_at("tmpfs", "/dev/shm");
	if (!access("/sys/kernel/debug", F_OK))
		mount_at("debugfs", "/sys/kernel/debug");

	check(symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
	check(symlink("fd/0", "/dev/stdin"), "/dev/stdin");
	check(symlink("fd/1", "/dev/stdout"), "/dev/stdout");
	check(symlink("fd/2", "/dev/stderr"), "/dev/stderr");

	raise_loopback();
	install_busybox();

	clearenv();
	check(setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", 1), "PATH");
	check(setenv("HOME", "/root", 1), "HOME");
	check(chdir("/tmp"), "/tmp");
}

static char **read_arguments(void)
{
	FILE *file = fopen("/lab/argv", "re");
	char **argv = NULL;

	if (!file)
		err(1, "/lab/argv");
	for (size_t count = 0;; count++) {
		size_t size = 0;

		argv = reallocarray(argv, count + 1, sizeof(*argv));
		if (!argv)
			err(1, "/lab/argv");
		argv[count] = NULL;
		if (getdelim(&argv[count], &size, '\0', file) < 0) {
			free(argv[count]);
			argv[count] = NULL;
			break;
		}
	}
	fclose(file);
	return argv;
}

static pid_t start_program(int input, int output, int errors)
{
	pid_t pid = check(fork(), "fork");
	sigset_t none;
	char **argv;
	int error;

	if (pid)
		return pid;

	sigemptyset(&none);
	check(sigprocmask(SIG_SETMASK, &none, NULL), "sigprocmask");
	check(setsid(), "setsid");
	if (isatty(input))
		check(ioctl(input, TIOCSCTTY, 0), "controlling terminal");
	check(dup2(input, STDIN_FILENO), "dup2");
	check(dup2(output, STDOUT_FILENO), "dup2");
	check(dup2(errors, STDERR_FILENO), "dup2");

	argv = read_arguments();
	if (!argv[0])
		errx(1, "/lab/argv is empty");
	execvp(argv[0], argv);
	error = errno;
	fprintf(stderr, "lab: cannot run %s in the guest: %s\n", argv[0], strerror(error));
	_exit(error == ENOENT ? 127 : 126);
}

/* Reaps orphans too. Returns whether @program has ended, and if so its @status. */
static bool reap(pid_t program, int options, int *status)
{
	pid_t pid;

	while ((pid = waitpid(-1, status, options)) > 0)
		if (pid == program)
			return true;
	return false;
}

/* Waits for them too, so that whatever their exit makes the kernel say is still seen. */
static void kill_leftovers(void)
{
	kill(-1, SIGKILL);
	for (int steps = 0; steps < REAP_STEPS;) {
		pid_t pid = waitpid(-1, NULL, WNOHANG);

		if (pid < 0)
			return;
		if (!pid) {
			usleep(REAP_STEP_US);
			steps++;
		}
	}
}

/* @frame has room for the header, and then @length bytes. */
static void send_frame(enum frame_type type, unsigned char *frame, size_t length)
{
	frame[0] = type;
	frame[1] = length & 0xff;
	frame[2] = length >> 8;
	for (size_t done = 0; done < FRAME_HEADER + length;)
		done += check((int)write(line, frame + done, FRAME_HEADER + length - done), "write");
}

/* Returns whether there was anything to send. */
static bool forward(int fd, enum frame_type type)
{
	unsigned char frame[FRAME_HEADER + FRAME_MAX];
	ssize_t length = read(fd, frame + FRAME_HEADER, FRAME_MAX);

	if (length > 0)
		send_frame(type, frame, length);
	return length > 0;
}

static void send_exit(int status)
{
	int fd = check(open("/proc/sys/kernel/tainted", O_RDONLY), "tainted");
	unsigned char frame[FRAME_HEADER + 64];
	int length;

	status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	length = snprintf((char *)frame + FRAME_HEADER, 16, "%d ", status);
	length += check((int)read(fd, frame + FRAME_HEADER + length, 32), "tainted");
	send_frame(FRAME_EXIT, frame, length);
}

/* We keep the writing end open, so the reading end never reports a hang-up. */
static void open_pipe(int ends[2])
{
	check(pipe2(ends, O_CLOEXEC), "pipe");
	check(fcntl(ends[0], F_SETFL, O_NONBLOCK), "pipe");
	/* A program that has dropped its privileges can still open /dev/stdout. */
	check(fchmod(ends[1], 0666), "pipe");
}

static void run_framed(void)
{
	int null = check(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
	int output[2], errors[2], children, status;
	struct termios raw;
	sigset_t sigchld;
	pid_t program;

	check(tcgetattr(line, &raw), "tcgetattr");
	cfmakeraw(&raw);
	check(tcsetattr(line, TCSANOW, &raw), "tcsetattr");

	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	check(sigprocmask(SIG_BLOCK, &sigchld, NULL), "sigprocmask");
	children = check(signalfd(-1, &sigchld, SFD_CLOEXEC), "signalfd");
	open_pipe(output);
	open_pipe(errors);
	program = start_program(null, output[1], errors[1]);

	for (bool ended = false; !ended;) {
		struct pollfd fds[] = {
			{ .fd = output[0], .events = POLLIN },
			{ .fd = errors[0], .events = POLLIN },
			{ .fd = children, .events = POLLIN },
		};
		struct signalfd_siginfo info;

		check(TEMP_FAILURE_RETRY(poll(fds, 3, -1)), "poll");
		if (fds[0].revents)
			forward(output[0], FRAME_STDOUT);
		if (fds[1].revents)
			forward(errors[0], FRAME_STDERR);
		if (fds[2].revents) {
			check((int)read(children, &info, sizeof(info)), "signalfd");
			ended = reap(program, WNOHANG, &status);
		}
	}

	kill_leftovers();
	while (forward(output[0], FRAME_STDOUT) || forward(errors[0], FRAME_STDERR))
		;
	send_exit(status);
}

static void run_on_terminal(void)
{
	int status;

	reap(start_program(line, line, line), 0, &status);
	kill_leftovers();
}

int main(int argc, char **argv)
{
	if (argc != 3 || getpid() != 1)
		errx(1, "usage, as process 1: init run|shell LINE");

	set_up_system();
	/* From here on, our own errors reach the host with the kernel's log. */
	check(dup2(check(open("/dev/kmsg", O_WRONLY | O_CLOEXEC), "kmsg"), STDERR_FILENO), "dup2");
	setvbuf(stderr, NULL, _IOLBF, 0);

	line = check(open(argv[2], O_RDWR | O_NOCTTY | O_CLOEXEC), argv[2]);
	if (!strcmp(argv[1], "shell")) {
		run_on_terminal();
	} else {
		/* Nothing else may write between our frames. */
		check(unlink(argv[2]), argv[2]);
		run_framed();
	}

	tcdrain(line);
	reboot(RB_AUTOBOOT);
	err(1, "reboot");
}
