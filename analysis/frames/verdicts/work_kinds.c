#include "analysis/frames/verdicts/work_kinds.h"

#include <assert.h>
#include <fnmatch.h>
#include <pthread.h>

#define SHADERS WORK_BIT(WORK_SHADER_COMPILE)
#define COLLECTION WORK_BIT(WORK_GARBAGE_COLLECTION)
#define LOADING WORK_BIT(WORK_LIBRARY_LOAD)
#define DECODING WORK_BIT(WORK_DECODING)
#define UPLOAD WORK_BIT(WORK_UPLOAD)
#define FAULTS WORK_BIT(WORK_PAGE_FAULTS)
#define ALLOCATION WORK_BIT(WORK_ALLOCATION)

#define FUNCTION NAME_OF_FUNCTION
#define KERNEL NAME_OF_KERNEL_FUNCTION
#define MODULE NAME_OF_MODULE
#define THREAD NAME_OF_THREAD
#define ZONE NAME_OF_ZONE

#define LONGEST_PATTERN 64
#define MOST_PATTERNS 256 /* for one kind of name */

/* Shell patterns, separated by '|'. A function counts wherever it is in a stack. */
/* clang-format off */
static const struct {
	uint32_t trait;
	enum name_kind kind;
	const char *patterns;
} table[] = {
	/* The graphics APIs */
	{ SHADERS, ZONE, "vkCreate*Pipelines*|vkCreateShader*|glCompileShader*|glLinkProgram*|glProgramBinary*|glShaderBinary|glSpecializeShader*|glCreateShaderProgram*" },
	{ SHADERS, FUNCTION, "vkCreate*Pipelines*|*_Create*Pipelines*|glCompileShader*|glLinkProgram*" },
	{ UPLOAD, ZONE, "glTex*Image[123]D*|glCompressedTex*Image[123]D*|glBuffer*Data*|glNamedBuffer*Data*|gl*BufferStorage*|glTex*Storage[123]D*|glGenerate*Mipmap*|vkCopyMemoryToImage*|vkFlushMappedMemoryRanges" },
	{ UPLOAD, FUNCTION, "_mesa_Tex*Image[123]D*|_mesa_texstore*|st_Tex*Image|_mesa_Buffer*Data*|u_default_*_subdata" },
	{ ALLOCATION, ZONE, "vkAllocateMemory|vkFreeMemory|vkMapMemory*" },
	{ IS_GPU_WAIT, ZONE, "vkWaitForFences|vkWaitSemaphores*|vkQueueWaitIdle|vkDeviceWaitIdle|glFinish|glClientWaitSync*|eglClientWaitSync*|glRead*Pixels|glGetQueryObject*|vkGetQueryPoolResults|glGet*BufferSubData|glGetTex*Image" },
	{ IS_DISPLAY_WAIT, ZONE, "vkQueuePresentKHR|vkAcquireNextImage*|vkWaitForPresent*|glXSwapBuffers*|eglSwapBuffers*|DXGI Present|D3D9 Present" },
	{ MAY_COMPILE, ZONE, "gl* (new program)|glGetProgramiv|glGetShaderiv" },
	/* Mesa, LLVM, NVIDIA, DXVK and vkd3d */
	{ SHADERS, FUNCTION, "nir_*|spirv_to_nir|_mesa_glsl_*|st_link_*|link_shaders|aco::*|aco_compile*|brw_compile_*|gallivm_compile_*|gallivm_jit_*|ir3_compile_*|ac_compile_*|glslang::*" },
	{ SHADERS, THREAD, "*:sh[0-9]*|*:shlo[0-9]*|*:shader*|dxvk-shader*|vkd3d-disk*" },
	{ SHADERS, MODULE, "libLLVM*|libnvidia-gpucomp*|libnvidia-glvkspirv*|nvgpucomp*|libshaderc*|libdxcompiler*|d3dcompiler_*|libvkd3d-shader*" },
	{ SHADERS, FUNCTION, "llvm::*|dxvk::DxbcCompiler::*|dxvk::DxsoCompiler::*|dxvk::Dxvk*Pipeline::compile*|dxvk::Dxvk*Pipeline::create*Pipeline|vkd3d_shader_compile*|dxil_spv*" },
	/* Java */
	{ COLLECTION, THREAD, "GC Thread*|G1 *|ParGC *|ZWorker*|XWorker*|Shenandoah*|HeapTaskDaemon" },
	{ COLLECTION, FUNCTION, "VM_*Collect*|VM_*GC*|G1*Collect*|G1Par*|G1Full*|PSScavenge::*|PSParallelCompact::*|GenCollectedHeap::*collect*|GenMarkSweep::*|JVM_GC|art::gc::collector::*" },
	/* .NET, Mono and IL2CPP */
	{ COLLECTION, THREAD, ".NET BGC|.NET Server GC|SGen worker" },
	{ COLLECTION, FUNCTION, "*::gc_heap::garbage_collect|*::GCHeap::GarbageCollect*|sgen_perform_collection*|mono_gc_collect|il2cpp_gc_collect*" },
	/* V8 */
	{ COLLECTION, FUNCTION, "v8::internal::Heap::Collect*|v8::internal::Heap::PerformGarbageCollection|v8::internal::Scavenger*|v8::internal::M*Collector::*|v8::internal::ConcurrentMarking::*|v8::internal::IncrementalMarking*|v8::internal::Sweeper::*" },
	/* Lua and LuaJIT, Python, Boehm, Go; and engines' own markers */
	{ COLLECTION, FUNCTION, "lua_gc|luaC_step|luaC_fullgc|lj_gc_step*|lj_gc_fullgc" },
	{ COLLECTION, FUNCTION, "gc_collect*|PyGC_Collect|_PyGC_Collect*|deduce_unreachable" },
	{ COLLECTION, FUNCTION, "_PyObject_GC_New*|_PyObject_GC_Link" }, /* all that a stripped Python shows of it */
	{ COLLECTION, FUNCTION, "GC_gcollect*|GC_try_to_collect*|GC_collect_*|GC_stopped_mark|GC_mark_*|GC_help_marker|runtime.gcDrain*" },
	{ COLLECTION, ZONE, "GC|GC.Collect*|* GC|CollectGarbage*" },
	/* The dynamic loaders */
	{ LOADING, FUNCTION, "dlopen|dlmopen|__libc_dlopen*|_dl_open|dl_open_worker*|_dl_relocate_object|_dl_map_object*|LdrLoadDll|LoadLibrary*" },
	/* Images, sound and compressed data */
	{ DECODING, FUNCTION, "png_read_*|png_image_finish_read|jpeg_read_*|tjDecompress*|tj3Decompress*|stbi_load*|stbi__*|WebPDecode*|IMG_Load*|basist::*transcode*" },
	{ DECODING, FUNCTION, "ov_read*|vorbis_synthesis*|stb_vorbis_*|opus_*decode*|mpg123_read|mpg123_decode*|FLAC__stream_decoder_*|avcodec_send_packet|avcodec_receive_frame|th_decode_*|vpx_codec_decode" },
	{ DECODING, FUNCTION, "inflate|inflate_fast|uncompress*|tinfl_decompress|ZSTD_decompress*|LZ4_decompress*|LZ4F_decompress|BZ2_bzDecompress|BrotliDecoderDecompress*|OodleLZ_Decompress" },
	/* Memory */
	{ FAULTS, KERNEL, "*_page_fault|handle_mm_fault|do_mem_abort|do_user_addr_fault" },
	{ ALLOCATION, FUNCTION, "malloc|calloc|realloc|free|cfree|__libc_*alloc|__libc_free|__GI___libc_*alloc|__GI___libc_free|_int_malloc|_int_free*|posix_memalign|aligned_alloc|operator new*|operator delete*" },
	{ ALLOCATION, FUNCTION, "mmap|mmap64|__mmap*|munmap|__munmap|__GI_munmap|je_*alloc*|tc_*alloc|tcmalloc::*|mi_*alloc*|RtlAllocateHeap|RtlFreeHeap" },
	/* Waiting without sleeping */
	{ IS_BUSY_WAIT, FUNCTION, "*sched_yield|pthread_yield|pthread_spin_lock|SwitchToThread|NtYieldExecution|_mm_pause|*[Ss]pin[Ww]ait*|*spin_wait*|*cpu_relax*" },
	{ IS_BUSY_WAIT, FUNCTION, "std::*atomic*>::load|core::sync::atomic::atomic_load*|core::hint::spin_loop" },
	{ IS_WAIT_LOOP, FUNCTION, "[Ww]ait*|*[_:.][Ww]ait*|*[a-z]Wait*|*[Ss]pin[Ll]ock*|*spin_lock*" },
	{ IS_BUSY_WAIT, ZONE, "[Ww]ait*|*[ :._][Ww]ait*|*WaitFor*|[Ss]pin*" },
	{ IS_ENTRY_POINT, FUNCTION, "_start|__libc_start_*|start_thread|clone|clone3|__clone*|__GI___clone*|*ThreadInitThunk|RtlUserThreadStart" },
};
/* clang-format on */

static const struct {
	const char *name, *phrase;
} kinds[WORK_KIND_COUNT] = {
	[WORK_UNKNOWN] = { "", "running" },
	[WORK_SHADER_COMPILE] = { "shader-compile", "compiling shaders" },
	[WORK_GARBAGE_COLLECTION] = { "garbage-collection", "collecting garbage" },
	[WORK_LIBRARY_LOAD] = { "library-load", "loading a library" },
	[WORK_DECODING] = { "decoding", "decoding" },
	[WORK_UPLOAD] = { "upload", "uploading to the GPU" },
	[WORK_PAGE_FAULTS] = { "page-faults", "taking page faults" },
	[WORK_ALLOCATION] = { "allocation", "allocating or freeing memory" },
	[WORK_LOW_CLOCK] = { "low-clock", "running at a low clock" },
};

/* A trace may have a million names, so most patterns are ruled out by their letters alone. */
struct pattern {
	uint64_t letters; /* that a name must have */
	uint32_t trait;
	struct text text;
};

static struct {
	struct pattern items[MOST_PATTERNS];
	size_t count;
} patterns[NAME_KIND_COUNT];

static uint64_t letter_bit(char letter)
{
	return UINT64_C(1) << (letter & 63);
}

static uint64_t letters_needed(struct text pattern)
{
	uint64_t letters = 0;
	bool in_class = false;

	for (const char *at = pattern.data; at < pattern.data + pattern.length; at++) {
		in_class |= *at == '[';
		if (!in_class && *at != '*' && *at != '?')
			letters |= letter_bit(*at);
		in_class &= *at != ']';
	}
	return letters;
}

static void split_patterns(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		size_t *const count = &patterns[table[i].kind].count;

		for (const char *at = table[i].patterns; *at; at += *at == '|') {
			const struct text text = { at, strcspn(at, "|") };

			assert(*count < MOST_PATTERNS && text.length < LONGEST_PATTERN);
			patterns[table[i].kind].items[(*count)++] =
				(struct pattern){ letters_needed(text), table[i].trait, text };
			at += text.length;
		}
	}
}

static bool matches(const struct pattern *pattern, const char *name)
{
	char text[LONGEST_PATTERN];

	*(char *)mempcpy(text, pattern->text.data, pattern->text.length) = '\0';
	return fnmatch(text, name, 0) == 0;
}

uint32_t name_traits(enum name_kind kind, const struct name *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint64_t letters = 0;
	uint32_t traits = 0;

	if (!name)
		return 0;
	pthread_once(&once, split_patterns);
	for (const char *at = name->data; *at; at++)
		letters |= letter_bit(*at);
	for (size_t i = 0; i < patterns[kind].count; i++) {
		const struct pattern *pattern = &patterns[kind].items[i];

		if (!(pattern->letters & ~letters) && matches(pattern, name->data))
			traits |= pattern->trait;
	}
	return traits;
}

enum work_kind work_among(uint32_t traits)
{
	for (enum work_kind work = WORK_UNKNOWN + 1; work < WORK_KIND_COUNT; work++)
		if (traits & WORK_BIT(work))
			return work;
	return WORK_UNKNOWN;
}

const char *work_kind_name(enum work_kind work)
{
	return kinds[work].name;
}

const char *work_phrase(enum work_kind work)
{
	return kinds[work].phrase;
}
