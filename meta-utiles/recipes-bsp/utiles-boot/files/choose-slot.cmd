# SPDX-License-Identifier: MIT
#
# U-Boot's boot.scr. It starts the slot with the highest rank that is good or has a try left.
# No update replaces this script, so all else is left to the slot's own.
#
# U-Boot's environment is no place for that state: a power cut can tear it, and the FAT round it.
# Each slot has a sector of its own instead, which utiles-system's "slots" describes.

setenv record ${kernel_addr_r}
setenv select_A 'setenv slot A; setenv partition 2; setenv sector 800'
setenv select_B 'setenv slot B; setenv partition 3; setenv sector 1000'
setenv read_record 'setenv state; setenv rank; setenv tries; ${devtype} read ${record} ${sector} 1 && env import -t ${record} 200 state rank tries'

${devtype} dev ${devnum}
run select_A read_record
setenv rank_A ${rank}
run select_B read_record
setenv order "A B"
if test "1${rank}" -gt "1${rank_A}"; then
	setenv order "B A"
fi

for candidate in ${order}; do
	run select_${candidate} read_record
	setenv may_start no
	if test "${state}" = good; then
		setenv may_start yes
	elif test "${state}" = trial && test "${tries}" != 0; then
		# The record begins with "tries=" and one digit. A try that cannot be counted is not made.
		setexpr place ${record} + 6
		setexpr digit ${tries} + 2f
		mw.b ${place} ${digit}
		if ${devtype} write ${record} ${sector} 1; then
			setenv may_start yes
		fi
	fi
	if test ${may_start} = yes; then
		echo "Starting slot ${slot} (${state})"
		if load ${devtype} ${devnum}:${partition} ${ramdisk_addr_r} /usr/lib/utiles/boot/start.scr; then
			source ${ramdisk_addr_r}
		fi
	fi
done

echo "No slot can be started"
sleep 10
reset
