/* The interface between core and a backend: plain C, so no exception or C++ type crosses it.
   A backend NAME is the shared library libtrine-backend-NAME.so, which exports trine_backend_entry. */
#ifndef TRINE_PLUGIN_H
#define TRINE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#include <trine/program.h>
#include <trine/raw_kernels.h>
#include <trine/routines.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only when old plug-ins cannot work. Tables grow at the end, and say how long they are. */
enum { TRINE_ABI_VERSION = 1 };

typedef enum trine_status { TRINE_OK, TRINE_OUT_OF_MEMORY, TRINE_FAILED, TRINE_UNSUPPORTED } trine_status;

/* What a device's addresses mean to other code. Only memory of a known kind can be shared. */
typedef enum trine_memory { TRINE_MEMORY_OPAQUE, TRINE_MEMORY_HOST, TRINE_MEMORY_CUDA } trine_memory;

/* What the calling thread may use for threaded work. Valid until that thread asks again. */
typedef struct trine_team {
  int32_t cpus;      /* in the caller's affinity mask */
  int32_t quota;     /* the control group's CPU quota, rounded up, or an MPI rank's share; else INT32_MAX */
  int32_t requested; /* TRINE_NUM_THREADS; 0 if unset */
  int32_t undid_pin; /* this process was found pinned to one CPU, now or earlier, and was widened */
  const void* mask;  /* for join_team */
} trine_team;

/* Core's services. The table lives as long as the process. */
typedef struct trine_host {
  uint32_t size;
  uint32_t abi_version;
  /* Writes a line to standard error if TRINE_LOG is set. */
  void (*log)(const char* message);
  void (*count_compile)(void);
  /* Applies the affinity policy to the calling thread. Call it before any threaded work. Null on failure. */
  const trine_team* (*begin_team)(void);
  /* Called by each worker: one that is stuck on a single CPU adopts the mask of the team's caller. */
  void (*join_team)(const trine_team* team);
  /* The pool of host memory: blocks are aligned to 64 bytes, large ones on huge pages. Null when full. */
  void* (*allocate_host)(size_t bytes);
  void (*deallocate_host)(void* block, size_t bytes);
  void (*trim_host)(void);
  void (*measure_host)(uint64_t* total_bytes, uint64_t* reserved_bytes);
  /* What the profile charges the calling thread's launch to; null without TRINE_PROFILE. It stays valid. */
  void* (*current_account)(void);
  /* Any thread may call it, for a compile that has just ended. A null account is ignored. */
  void (*charge_compile)(void* account, double seconds);
  /* Not 0 inside warm_up, where even a small launch is worth compiling. */
  int32_t (*warming_up)(void);
  /* A launch that may never end asks this often, on the thread that called it. If it is not 0, the user has
     pressed Ctrl-C, and the launch must stop and return TRINE_FAILED. */
  int32_t (*interrupted)(void);
  /* Call it after loading a library that has fork handlers, so that they too run only when no thread is
     inside a backend. */
  void (*renew_fork_handlers)(void);
} trine_host;

typedef struct trine_device_info {
  char description[256];
  uint64_t total_bytes;
  uint64_t reserved_bytes; /* held from the system, in use or pooled */
  int32_t threads;         /* CPU threads that a large launch would use now; 0 on other devices */
} trine_device_info;

/* A device's in-order queue: each call takes effect after those that returned before it was made. */
typedef struct trine_queue trine_queue;
typedef struct trine_prepared trine_prepared;
/* A place in a queue. */
typedef struct trine_event trine_event;

/* One of several launches over the same rows. All but the last reduce their innermost axes, to one result for
   each row; the last does that too, or has no reduction. None has a loop, a check or a scatter, or
   writes what an earlier one reads. */
typedef struct trine_stage {
  trine_prepared* prepared;
  trine_arguments arguments;
} trine_stage;

/* One launch of a batch. None has a loop or a check. */
typedef struct trine_command {
  trine_prepared* prepared;
  trine_arguments arguments;
  /* Not 0 if it is a further piece of the pass that the previous command belongs to. No piece touches what
     another writes, so they may run side by side. */
  uint8_t is_piece;
  /* The backend sets it if this command and the previous one were so small that one launch took both. */
  uint8_t shared_launch;
} trine_command;

/* An argument that may differ between the runs of a script: the constant plus one of the run's parameters,
   modulo 2^64. Parameter 0 is always 0. */
typedef struct trine_word {
  uint64_t constant;
  uint64_t parameter;
} trine_word;

/* A command that is run again and again. Addresses with different parameters lie in different blocks, and a
   parameter that is an address has the same remainder by 16 in every run. */
typedef struct trine_script_command {
  trine_prepared* prepared;
  const int64_t* extents;
  const int64_t* strides;
  const trine_word* data;
  const trine_word* scalars;
  /* Not 0 if it is in the same level as the previous command. No command of a level touches what another of
     that level writes, so they may run side by side. Their programs and sizes may differ. */
  uint8_t joins_level;
} trine_script_command;

typedef struct trine_script trine_script;

/* Every function may be called from any thread, and from several at once. */
typedef struct trine_backend {
  uint32_t size;
  uint32_t abi_version;
  uint32_t numbers_devices; /* devices are called NAME:0, NAME:1, and not just NAME */
  uint32_t memory;          /* trine_memory */

  /* Why this thread's latest call failed. */
  const char* (*last_error)(void);
  /* Fails, with the reason, if the backend cannot run here. */
  trine_status (*count_devices)(int32_t* count);
  /* Called once for each device. The queue is never closed. */
  trine_status (*open)(int32_t device, trine_queue** queue);
  trine_status (*describe)(trine_queue* queue, trine_device_info* info);

  /* Core adds byte offsets to these addresses, and reads through them only if `memory` is
     TRINE_MEMORY_HOST. They are multiples of 16. */
  trine_status (*allocate)(trine_queue* queue, size_t bytes, void** address);
  void (*deallocate)(trine_queue* queue, void* address, size_t bytes);
  /* Both copies return only when they are done with the host memory. */
  trine_status (*upload)(trine_queue* queue, void* address, const void* host, size_t bytes);
  trine_status (*download)(trine_queue* queue, void* host, const void* address, size_t bytes);

  /* The program is verified, and stays valid until release. */
  trine_status (*prepare)(trine_queue* queue, const trine_program* program, trine_prepared** prepared);
  void (*release)(trine_queue* queue, trine_prepared* prepared);
  trine_status (*launch)(trine_queue* queue, trine_prepared* prepared, const trine_arguments* arguments);

  /* Optional. For a routine that it lacks, it does nothing and returns TRINE_UNSUPPORTED. */
  trine_status (*run_routine)(trine_queue* queue, const trine_routine_call* call);
  /* Optional: the CUstream behind the queue, for CUDA memory. */
  void* (*native_stream)(trine_queue* queue);
  /* Optional: waits for the queue. */
  trine_status (*synchronize)(trine_queue* queue);
  /* Optional: gives pooled memory back to the system. */
  trine_status (*trim)(trine_queue* queue);
  /* Optional: waits until the background compiler is idle. */
  trine_status (*finish_compiling)(trine_queue* queue);

  /* Optional: hands `receive` the code that the backend would compile for a program. */
  trine_status (*emit_source)(const trine_program* program, void (*receive)(void* context, const char* text),
                              void* context);

  /* Optional, all or none. A further queue of the same device shares its memory, prepared programs and
     events, and is never closed either. Core orders the queues. */
  trine_status (*open_another)(trine_queue* queue, trine_queue** another);
  trine_status (*record)(trine_queue* queue, trine_event** event);
  void (*release_event)(trine_queue* queue, trine_event* event);
  /* Holds back the queue's later work, and not the caller. */
  trine_status (*wait_for_event)(trine_queue* queue, trine_event* event);
  /* With `blocking`, it returns only once the event is reached. */
  trine_status (*query_event)(trine_queue* queue, trine_event* event, int32_t blocking, int32_t* reached);
  trine_status (*time_between)(trine_queue* queue, trine_event* first, trine_event* second, double* seconds);

  /* Optional, for CUDA memory: holds back the queue's later work for what another library has put on a
     CUstream. Null stands for the default streams of our context and of the caller's. */
  trine_status (*wait_for_native)(trine_queue* queue, void* stream);
  /* Optional: the number of the device that can use an address. It fails if there is none. */
  trine_status (*find_device)(const void* address, int32_t* device);

  /* Optional, all or none: kernels in the backend's own language. */
  trine_status (*compile_raw)(trine_queue* queue, const trine_raw_source* source, trine_raw_kernel** kernel);
  void (*release_raw)(trine_queue* queue, trine_raw_kernel* kernel);
  trine_status (*launch_raw)(trine_queue* queue, trine_raw_kernel* kernel, const trine_raw_launch* launch);

  /* Optional. Use these and not pthread_atfork: they are called when no thread is inside a backend. */
  void (*before_fork)(void);
  void (*after_fork_in_child)(void);
  /* Optional: called when the main thread exits, before any library's exit handlers. */
  void (*before_exit)(void);

  /* Optional: gives the bits of launching the stages in turn. Of what earlier stages write, a row reads only
     its own results, so a few rows may go through all the stages while they are in the cache. It may do
     nothing and return TRINE_UNSUPPORTED. */
  trine_status (*launch_rows)(trine_queue* queue, const trine_stage* stages, uint32_t count);

  /* Optional, both or none: host memory that upload and download reach at the full rate of the bus. */
  trine_status (*allocate_pinned)(trine_queue* queue, size_t bytes, void** host);
  void (*deallocate_pinned)(trine_queue* queue, void* host);

  /* Optional, both or none: name the calling thread's work for the device's own profiler. */
  void (*begin_range)(const char* name);
  void (*end_range)(void);

  /* Optional: gives the bits of launching the commands in turn. `started` is 0 at first. After a failure, it
     counts the commands that have been queued, and core offers the others again later. */
  trine_status (*launch_batch)(trine_queue* queue, trine_command* commands, uint32_t count,
                               uint32_t* started);

  /* Optional, all or none: a recorded list of commands, which may be very long. The list, all that it points
     to and its programs stay valid until release_script. `bytes` is roughly the memory that the backend keeps
     for it. If prepare_script returns TRINE_UNSUPPORTED, the commands come in batches instead. */
  trine_status (*prepare_script)(trine_queue* queue, const trine_script_command* commands, uint32_t count,
                                 uint32_t parameter_count, trine_script** script, uint64_t* bytes);
  /* Runs of it may still be queued. */
  void (*release_script)(trine_queue* queue, trine_script* script);
  /* Gives the bits of launching the commands in turn, on any queue of the device, and from several threads at
     once. The parameters are host memory, valid until it returns. */
  trine_status (*run_script)(trine_queue* queue, trine_script* script, const uint64_t* parameters);

  /* Optional, both or none, for a device with memory of its own: lets it use the host's, at the same
     addresses, until unmap_host gets the same start. */
  trine_status (*map_host)(trine_queue* queue, void* host, size_t bytes, int32_t writable);
  void (*unmap_host)(trine_queue* queue, void* host);

  /* Optional: hands `receive` each outside library or compiler that the device uses, such as "BLAS" with its
     name and version. It may load them, but takes none of the device's memory. */
  trine_status (*list_dependencies)(trine_queue* queue,
                                    void (*receive)(void* context, const char* role, const char* description),
                                    void* context);
} trine_backend;

__attribute__((visibility("default"))) const trine_backend* trine_backend_entry(const trine_host* host);

#ifdef __cplusplus
}
#endif

#endif
