#pragma once

// What the pinned libtorch's headers mention of CUDA and NCCL, declared just far enough for plugins/torch/nccl.cpp to
// compile. Nothing that sees these is ever linked.

#define NCCL_VERSION(major, minor, patch) ((major) * 10000 + (minor) * 100 + (patch))
#define NCCL_VERSION_CODE NCCL_VERSION(2, 23, 0)
#define NCCL_SPLIT_NOCOLOR -1
#define NCCL_CONFIG_INITIALIZER \
  {                             \
  }

using cublasHandle_t = struct cublasContext*;
using cublasLtHandle_t = struct cublasLtContext*;
using cudaEvent_t = struct CUevent_st*;
using cudaGraph_t = struct CUgraph_st*;
using cudaHostFn_t = void (*)(void*);
using cudaStream_t = struct CUstream_st*;
using cudaUserObject_t = struct CUuserObject_st*;
using cusolverDnHandle_t = struct cusolverDnContext*;
using cusparseHandle_t = struct cusparseContext*;
using ncclComm_t = struct ncclComm*;

enum cublasStatus_t {};
enum cudaError_t { cudaSuccess, cudaErrorNotReady };
enum cudaMemcpyKind {};
enum cudaStreamCaptureMode {};
enum cudaStreamCaptureStatus {
  cudaStreamCaptureStatusNone,
  cudaStreamCaptureStatusActive,
  cudaStreamCaptureStatusInvalidated
};
enum cusolverStatus_t {};
enum cusparseStatus_t {};
enum ncclDataType_t { ncclDouble, ncclFloat, ncclHalf, ncclInt8, ncclInt32, ncclInt64, ncclUint8 };
enum ncclRedOp_t {};
enum ncclResult_t { ncclSuccess };
enum {
  cudaEventDefault,
  cudaEventDisableTiming,
  cudaEventRecordDefault,
  cudaEventRecordExternal,
  cudaEventWaitDefault,
  cudaEventWaitExternal,
  cudaGraphUserObjectMove,
  cudaUserObjectNoDestructorSync
};

struct cudaDeviceProp {
  struct {
    char bytes[16];
  } uuid;
};
struct cudaIpcEventHandle_t {};
struct ncclConfig_t {
  const char* netName;
};
struct ncclUniqueId {};

const char* cudaGetErrorString(...);
cudaError_t cudaDeviceGetStreamPriorityRange(...), cudaDeviceSynchronize(...), cudaEventCreateWithFlags(...),
    cudaEventDestroy(...), cudaEventElapsedTime(...), cudaEventQuery(...), cudaEventRecord(...),
    cudaEventRecordWithFlags(...), cudaEventSynchronize(...), cudaGetLastError(...), cudaGraphRetainUserObject(...),
    cudaIpcGetEventHandle(...), cudaIpcOpenEventHandle(...), cudaMemGetInfo(...), cudaMemcpyAsync(...),
    cudaStreamGetCaptureInfo_v2(...), cudaStreamGetPriority(...), cudaStreamIsCapturing(...),
    cudaStreamSynchronize(...), cudaStreamWaitEvent(...), cudaThreadExchangeStreamCaptureMode(...),
    cudaUserObjectCreate(...), cudaUserObjectRelease(...);
ncclResult_t ncclRedOpDestroy(...);
