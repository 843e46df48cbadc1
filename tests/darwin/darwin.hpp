#pragma once

// As much of Darwin's interface as Paddock's process code uses. The layouts are not Apple's: the build for
// macOS checks the code against those.

#include <sys/time.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <ctime>

// NOLINTBEGIN(readability-identifier-naming): these are Apple's names.
inline constexpr int CTL_KERN = 1, KERN_PROC = 14, KERN_PROCARGS2 = 49;
inline constexpr int KERN_PROC_ALL = 0, KERN_PROC_PID = 1, KERN_PROC_PGRP = 2;
inline constexpr char SRUN = 2, SSTOP = 4, SZOMB = 5;

struct extern_proc {
  timeval p_starttime;
  pid_t p_pid;
  char p_stat;
  char p_comm[17];
  std::uint32_t p_sigignore;
  std::uint32_t p_sigcatch;
};
struct kinfo_proc {
  extern_proc kp_proc;
  struct {
    pid_t e_ppid;
    pid_t e_pgid;
    pid_t e_tpgid;
  } kp_eproc;
};
int sysctl(int* name, u_int length, void* answer, size_t* size, void* new_value, size_t new_size);

inline constexpr int PROC_PIDTASKINFO = 4, PROC_PIDREGIONINFO = 7, PROC_PIDVNODEPATHINFO = 9;
inline constexpr int PROC_PIDFDVNODEPATHINFO = 2, PROC_PIDFDPIPEINFO = 6;
inline constexpr int PROC_PIDPATHINFO_MAXSIZE = 4096;

struct proc_taskinfo {
  std::uint64_t pti_resident_size;
  std::uint64_t pti_total_user;
  std::uint64_t pti_total_system;
  std::int32_t pti_numrunning;
};
struct proc_regioninfo {
  std::uint64_t pri_address;
};
struct vnode_info_path {
  std::array<char, 1024> vip_path;
};
struct proc_vnodepathinfo {
  vnode_info_path pvi_cdir;
};
struct vnode_fdinfowithpath {
  vnode_info_path pvip;
};
struct pipe_fdinfo {
  struct {
    std::uint64_t pipe_handle;
    std::uint64_t pipe_peerhandle;
    struct {
      std::int64_t vst_size;
    } pipe_stat{};
  } pipeinfo;
};
int proc_pidinfo(int pid, int flavor, std::uint64_t argument, void* record, int size);
int proc_pidfdinfo(int pid, int descriptor, int flavor, void* record, int size);
int proc_pidpath(int pid, void* path, std::uint32_t size);

struct mach_timebase_info_data_t {
  std::uint32_t numer;
  std::uint32_t denom;
};
int mach_timebase_info(mach_timebase_info_data_t* scale);

inline constexpr int EVFILT_PROC = -5, EV_ADD = 0x1, EV_CLEAR = 0x20;
inline constexpr unsigned NOTE_EXIT = 0x80000000, NOTE_FORK = 0x40000000, NOTE_EXEC = 0x20000000;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"  // The function has the structure's name.
struct kevent {
  std::uintptr_t ident;
  int filter;
  int flags;
  unsigned fflags;
  std::intptr_t data;
  void* udata;
};
#define EV_SET(event, ...) (*(event) = {__VA_ARGS__})
int kqueue();
int kevent(int queue, const struct kevent* changes, int change_count, struct kevent* events, int room,
           const timespec* patience);
#pragma GCC diagnostic pop
// NOLINTEND(readability-identifier-naming)
