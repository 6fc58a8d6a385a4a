/*
 * TracyOpenGL.hpp: Tracy's macros for GPU zones in OpenGL. Include your GL header first.
 * SPDX-License-Identifier: MIT
 *
 * A context belongs to the thread that made it. While nothing records, no queries are issued.
 */
#ifndef TRACEMARK_TRACY_OPENGL_HPP
#define TRACEMARK_TRACY_OPENGL_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "Tracy.hpp"

#ifdef TRACY_OPENGL_DISABLE
#define TRACEMARK_TRACY_GL(...)
#else
#define TRACEMARK_TRACY_GL TRACEMARK_TRACY
#endif

#define TracyGpuContext TRACEMARK_TRACY_GL(::tracy::GpuCtx::Create();)
#define TracyGpuContextName(name, size) TRACEMARK_TRACY_GL(::tracy::GpuCtx::Name(name, size);)
#define TracyGpuCollect TRACEMARK_TRACY_GL(::tracy::GpuCtx::Collect();)

#define TracyGpuNamedZone(zone, name, on)                                                      \
	TRACEMARK_TRACY_GL(TRACEMARK_TRACY_MAY_HIDE ::tracy::GpuCtxScope zone(name, TracyFile, \
									      TracyLine, on);)
#define TracyGpuNamedZoneC(zone, name, color, on) TracyGpuNamedZone(zone, name, on)
#define TracyGpuNamedZoneS(zone, name, depth, on) TracyGpuNamedZone(zone, name, on)
#define TracyGpuNamedZoneCS(zone, name, color, depth, on) TracyGpuNamedZone(zone, name, on)
#define TracyGpuZoneTransient(zone, name, on) TracyGpuNamedZone(zone, name, on)
#define TracyGpuZoneTransientS(zone, name, depth, on) TracyGpuNamedZone(zone, name, on)
#define TracyGpuZone(name) TracyGpuNamedZone(___tracy_gpu_zone, name, true)
#define TracyGpuZoneC(name, color) TracyGpuZone(name)
#define TracyGpuZoneS(name, depth) TracyGpuZone(name)
#define TracyGpuZoneCS(name, color, depth) TracyGpuZone(name)

#if defined(TRACEMARK_TRACY_ENABLED) && !defined(TRACY_OPENGL_DISABLE)
#include "../../tracemark_gpu.h"

#include <memory>
#include <new>

#if !defined(GL_TIMESTAMP) && defined(GL_TIMESTAMP_EXT) /* OpenGL ES */
#define TRACEMARK_GL(name) name##EXT
#define TRACEMARK_GL_ENUM(name) name##_EXT
#else
#define TRACEMARK_GL(name) name
#define TRACEMARK_GL_ENUM(name) name
#endif

namespace tracy
{
class GpuCtx
{
      public:
	struct Zone {
		GLuint queries[2]; /* made when they are first needed */
		const char *file;
		uint32_t line;
		bool has_ended;
		char name[TRACEMARK_TRACY_NAME_SIZE];
	};

	/* A thread that makes a new GL context calls this again; the old one took its queries
	 * along. */
	static void Create()
	{
		static std::atomic<unsigned> count{ 0 };
		GLint bits = 0;

		TRACEMARK_GL(glGetQueryiv)
		(TRACEMARK_GL_ENUM(GL_TIMESTAMP), TRACEMARK_GL_ENUM(GL_QUERY_COUNTER_BITS), &bits);
		current().reset(bits > 0 ? new (std::nothrow) GpuCtx() : nullptr);
		if (GpuCtx *gpu = current().get()) {
			gpu->bits_ = bits;
			snprintf(gpu->name_, sizeof(gpu->name_), "OpenGL %u", count++);
		}
	}

	static void Name(const char *name, size_t size)
	{
		if (GpuCtx *gpu = current().get())
			tracemark_tracy_copy(gpu->name_, sizeof(gpu->name_), name, size);
	}

	/* Reports the zones that have run. It never waits. */
	static void Collect()
	{
		GpuCtx *gpu = current().get();

		if (!gpu)
			return;
		TRACEMARK_DO(gpu->calibrate());
		while (gpu->tail_ != gpu->head_ && gpu->report(gpu->zones_[gpu->tail_ % capacity]))
			gpu->tail_++;
		if (gpu->dropped_)
			TRACEMARK_PRINTF(
				"%u GPU zones on '%s' were dropped: %u others had not run yet",
				gpu->dropped_, gpu->name_, gpu->head_ - gpu->tail_);
		gpu->dropped_ = 0;
	}

	/* nullptr if the zone is not recorded. */
	static Zone *Begin(const char *name, const char *file, uint32_t line)
	{
		GpuCtx *gpu = tracemark_active() ? current().get() : nullptr;

		if (!gpu)
			return nullptr;
		if (gpu->head_ - gpu->tail_ == capacity) {
			gpu->dropped_++;
			return nullptr;
		}
		Zone &zone = gpu->zones_[gpu->head_++ % capacity];
		if (!zone.queries[0])
			TRACEMARK_GL(glGenQueries)(2, zone.queries);
		zone.file = file;
		zone.line = line;
		zone.has_ended = false;
		tracemark_tracy_copy(zone.name, sizeof(zone.name), name, strlen(name));
		TRACEMARK_GL(glQueryCounter)(zone.queries[0], TRACEMARK_GL_ENUM(GL_TIMESTAMP));
		return &zone;
	}

	static void End(Zone &zone)
	{
		TRACEMARK_GL(glQueryCounter)(zone.queries[1], TRACEMARK_GL_ENUM(GL_TIMESTAMP));
		zone.has_ended = true;
	}

      private:
	static constexpr uint32_t capacity = 8192;

	static std::unique_ptr<GpuCtx> &current()
	{
		static thread_local std::unique_ptr<GpuCtx> gpu;

		return gpu;
	}

	void calibrate() const
	{
		GLint64 now = 0;

		TRACEMARK_GL(glGetInteger64v)(TRACEMARK_GL_ENUM(GL_TIMESTAMP), &now);
		TRACEMARK_GPU_CALIBRATE(name_, now, 1.0, bits_);
	}

	bool report(const Zone &zone) const
	{
		GLint is_ready = 0;
		GLuint64 ticks[2];

		if (zone.has_ended)
			TRACEMARK_GL(glGetQueryObjectiv)
		(zone.queries[1], TRACEMARK_GL_ENUM(GL_QUERY_RESULT_AVAILABLE), &is_ready);
		if (!is_ready)
			return false;
		for (int i = 0; i < 2; i++)
			TRACEMARK_GL(glGetQueryObjectui64v)
		(zone.queries[i], TRACEMARK_GL_ENUM(GL_QUERY_RESULT), &ticks[i]);
		TRACEMARK_GPU_ZONE_AT(name_, ticks[0], ticks[1], zone.name, zone.file,
				      (int)zone.line);
		return true;
	}

	char name_[TRACEMARK_TRACY_NAME_SIZE];
	GLint bits_;
	uint32_t head_, tail_, dropped_;
	Zone zones_[capacity];
};

class GpuCtxScope
{
      public:
	GpuCtxScope(const char *name, const char *file, uint32_t line, bool on)
	    : zone_(on ? GpuCtx::Begin(name, file, line) : nullptr)
	{
	}

	GpuCtxScope(const SourceLocationData *site, bool on)
	    : GpuCtxScope(tracemark_tracy_either(site->name, site->function), site->file,
			  site->line, on)
	{
	}

	GpuCtxScope(const SourceLocationData *site, int32_t, bool on) : GpuCtxScope(site, on)
	{
	}

	GpuCtxScope(const GpuCtxScope &) = delete;
	GpuCtxScope &operator=(const GpuCtxScope &) = delete;

	~GpuCtxScope()
	{
		if (zone_)
			GpuCtx::End(*zone_);
	}

      private:
	GpuCtx::Zone *zone_;
};
} // namespace tracy
#endif
#endif /* TRACEMARK_TRACY_OPENGL_HPP */
