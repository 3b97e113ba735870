#include "chatter.h"

#include "digits.h"

#include <string.h>

/* In a pattern, # is a small number, & a number of any length, $ a pointer and @ a kernel's name. */
typedef struct {
    sim_voice voice;
    const char *where, *pattern;
} shape;

static const shape hccl_shapes[] = {
    {HCCL_INFO, "hccl_communicator_host.cc:4410",
     "[HcclCommunicator][ExecOp]algName[MeshOpbaseExecutor], aicpuUnfoldMode[0], streams[#]"},
    {HCCL_INFO, "coll_alg_operator.cc:118", "[SelectAlg]level0 [#], level1 [#], dataSize[&], cclBufferSize[209715200]"},
    {HCCL_INFO, "dispatcher.cc:642",
     "SignalWait para: notifyId[&] taskId[&] streamID[#] userRank[#] remoteUserRank[#] stage[-1] timeout[1836 s]"},
    {HCCL_INFO, "dispatcher.cc:587", "SignalRecord para: notifyId[&] taskId[&] streamID[#]"},
    {HCCL_INFO, "dispatcher_ffts.cc:233",
     "MemcpyAsync para: dst[$] destMax[&] src[$] count[&] rtMemcpyKind[3] linkType[#] contextId[#]"},
    {HCCL_INFO, "transport_manager.cc:905",
     "[createLink para]reusing link, isUsedRdma[0], notifyNum[#], inputMem[$], outputMem[$]"},
    {HCCL_INFO, "op_base.cc:2871", "Entry-HcclGetRankSize: rankSize[#]"},
    {HCCL_INFO, "stream_active_manager.cc:51", "StreamActive: stream[#] is already active"},
    {HCCL_INFO, "ccl_buffer_manager.cc:96", "[GetInCCLbuffer]buffer[$], size[&]"},
};

static const shape other_shapes[] = {
    {RUNTIME_INFO, "api_impl.cc:412", "KernelLaunchWithHandle: kernel=@, blockDim=#, argsSize=&, stream_id=#"},
    {RUNTIME_INFO, "stream.cc:1733",
     "AddTaskToStream: recorded public task to stream, stream_id=#, task_id=&, task_type=0 (KERNEL_AICORE), head=&, tail=&"},
    {RUNTIME_INFO, "stars_engine.cc:388", "SubmitSend: device_id=#, stream_id=#, task_id=&, sqe_num=1"},
    {RUNTIME_INFO, "stars_engine.cc:1190",
     "ProcLogicCqReport: report receive, stream_id=#, task_id=&, sq_id=#, sq_head=&, error_code=0"},
    {RUNTIME_INFO, "event.cc:274", "Record: event_id=&, stream_id=#"},
    {RUNTIME_INFO, "event.cc:351", "Wait: event_id=&, timeout=0, stream_id=#, record stream_id=#"},
    {RUNTIME_INFO, "npu_driver.cc:2204", "MemCopyAsync: dst=$, src=$, size=&(bytes), kind=#"},
    {RUNTIME_INFO, "context.cc:96", "SetCurrent: ctx=$"},
    {RUNTIME_INFO, "arg_loader.cc:507", "Load: copy args to device, size=&, handle=$, kerArgs=$, pcie bar=1"},
    {ASCENDCL_INFO, "stream.cpp:168", "aclrtStreamWaitEvent: start to execute aclrtStreamWaitEvent"},
    {ASCENDCL_INFO, "event.cpp:89", "aclrtRecordEvent: successfully execute aclrtRecordEvent"},
    {ASCENDCL_INFO, "memory.cpp:422",
     "aclrtMemcpyAsync: start to execute aclrtMemcpyAsync, destMaxSize = &, srcSize = &, kind = #"},
    {ASCENDCL_INFO, "device.cpp:140", "aclrtGetDevice: current device is #"},
    {ASCENDCL_INFO, "tensor_desc.cpp:77",
     "aclCreateTensorDesc: dataType = #, numDims = 3, dims = [&, #, &], format = 2"},
    {GE_INFO, "op_tiling_rt2.cc:715",
     "RtParseAndTiling:Do tiling for @, tiling_key=&, block_dim=#, workspace=[&, &], tiling data length &, input shapes [[&,#,&],[&,&]], output shapes [[&,#,&]]"},
    {GE_INFO, "model_v2_executor.cc:203", "Execute:[@] launched, # inputs and # outputs"},
    {GE_INFO, "caching_mem_allocator.cc:131", "Malloc:block $ size & taken from the pool"},
    {GE_INFO, "infer_shape.cc:58", "InferShape:@ output 0 shape [&,&], origin format ND"},
    {DRV_INFO, "devmm_svm.c:1874", "[drv][devmm][halMemAdvise]Advise succeeded. (ptr=$; count=&; devid=#)"},
    {DRV_INFO, "tsdrv_sqcq.c:640", "[drv][tsdrv][halSqTaskSend]Send. (sq=#; tail=&)"},
    {APP_INFO, "log_inner.cpp:82",
     "build/CMakeFiles/torch_npu.dir/compiler_depend.ts:OpCommand.cpp:143: \"[PTA]:\"Op @ Run.\"\""},
    {APP_INFO, "log_inner.cpp:82",
     "build/CMakeFiles/torch_npu.dir/compiler_depend.ts:NPUCachingAllocator.cpp:1209: \"[PTA]:\"CachingAllocator malloc: size = &, cached = &, allocated = &\"\""},
    {APP_INFO, "log_inner.cpp:82", "NPUEvent.cpp:61: \"[PTA]:\"Event: record is queued, stream=$, event=$\"\""},
    {APP_INFO, "log_inner.cpp:82", "NPUQueue.cpp:344: \"[PTA]:\"dequeue #\"\""},
};

static char *put_value(char *out, char placeholder, uint32_t bits)
{
    static const char *const kernels[] = {"Add",
                                          "Cast",
                                          "MatMulV3",
                                          "RmsNormGrad",
                                          "FlashAttentionScore",
                                          "SwiGlu",
                                          "ApplyAdamWV2",
                                          "GroupedMatmul_3f9c1e7ab2d04c58_high_performance"};
    switch (placeholder) {
    case '#':
        return put_digits(out, bits % 48, 10);
    case '&':
        return put_digits(out, bits >> (6 + bits % 22), 10);
    case '$':
        return put_digits(stpcpy(out, "0x"), 0x12c000000000U + ((uint64_t)bits << 4), 16);
    default:
        return stpcpy(out, kernels[bits % G_N_ELEMENTS(kernels)]);
    }
}

void chatter_draw(GRand *dice, sim_chatter *line)
{
    const shape *drawn = draw(dice, 0, 4) == 0 ? &DRAW_FROM(dice, hccl_shapes) : &DRAW_FROM(dice, other_shapes);
    char *out = line->message;
    for (const char *pattern = drawn->pattern; *pattern;) {
        size_t literal = strcspn(pattern, "#&$@");
        out = mempcpy(out, pattern, literal);
        pattern += literal;
        if (*pattern)
            out = put_value(out, *pattern++, g_rand_int(dice));
    }
    line->voice = drawn->voice;
    line->where = drawn->where;
    line->length = (size_t)(out - line->message);
}
