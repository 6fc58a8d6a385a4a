// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A GPU that is only a timer, behind the kernel's real DRM scheduler. Each open of /dev/fake_gpu
 * is a client. Writing a u32 submits a job of that many microseconds; fsync() waits for the
 * client's jobs. The module is for throwaway guests, and cannot be unloaded.
 */
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include <drm/gpu_scheduler.h>

/* With two jobs on the ring, later ones wait both in software and on the ring. */
#define RING_SLOTS 2

struct client {
	struct drm_sched_entity entity;
	struct mutex lock;
	struct dma_fence *last_finished;
};

struct job {
	struct drm_sched_job base;
	u32 microseconds;
};

struct ring_entry {
	struct dma_fence fence; /* first, because its last reference frees the entry */
	struct list_head link;
	u32 microseconds;
};

static struct drm_gpu_scheduler scheduler;
static struct hrtimer timer;
static u64 fence_context, fence_seqno;
static LIST_HEAD(ring);
static DEFINE_SPINLOCK(ring_lock);

static const char *driver_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const char *timeline_name(struct dma_fence *fence)
{
	return scheduler.name;
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = driver_name,
	.get_timeline_name = timeline_name,
};

static void start_first_entry(void)
{
	struct ring_entry *entry = list_first_entry(&ring, struct ring_entry, link);

	hrtimer_start(&timer, ns_to_ktime(entry->microseconds * NSEC_PER_USEC), HRTIMER_MODE_REL);
}

/* The next job starts after the signal, so none can appear shorter than it was asked to be. */
static enum hrtimer_restart finish_first_entry(struct hrtimer *unused)
{
	struct ring_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&ring_lock, flags);
	entry = list_first_entry(&ring, struct ring_entry, link);
	list_del(&entry->link);
	dma_fence_signal_locked(&entry->fence);
	if (!list_empty(&ring))
		start_first_entry();
	spin_unlock_irqrestore(&ring_lock, flags);
	dma_fence_put(&entry->fence);
	return HRTIMER_NORESTART;
}

static struct dma_fence *run_job(struct drm_sched_job *base)
{
	struct ring_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL);

	if (!entry)
		return ERR_PTR(-ENOMEM);
	entry->microseconds = container_of(base, struct job, base)->microseconds;
	dma_fence_init(&entry->fence, &fence_ops, &ring_lock, fence_context, ++fence_seqno);
	dma_fence_get(&entry->fence); /* one for the ring, and one for the scheduler */

	spin_lock_irq(&ring_lock);
	list_add_tail(&entry->link, &ring);
	if (list_is_singular(&ring))
		start_first_entry();
	spin_unlock_irq(&ring_lock);
	return &entry->fence;
}

static void free_job(struct drm_sched_job *base)
{
	drm_sched_job_cleanup(base);
	kfree(container_of(base, struct job, base));
}

static const struct drm_sched_backend_ops scheduler_ops = {
	.run_job = run_job,
	.free_job = free_job,
};

static int client_open(struct inode *inode, struct file *file)
{
	struct drm_gpu_scheduler *schedulers[] = { &scheduler };
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	int error;

	if (!client)
		return -ENOMEM;
	error = drm_sched_entity_init(&client->entity, DRM_SCHED_PRIORITY_NORMAL, schedulers,
				      ARRAY_SIZE(schedulers), NULL);
	if (error) {
		kfree(client);
		return error;
	}
	mutex_init(&client->lock);
	client->last_finished = dma_fence_get_stub();
	file->private_data = client;
	return 0;
}

static int init_job(struct job *job, struct client *client)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	return drm_sched_job_init(&job->base, &client->entity, 1, client, 0);
#else
	return drm_sched_job_init(&job->base, &client->entity, client);
#endif
}

static ssize_t client_write(struct file *file, const char __user *data, size_t size, loff_t *offset)
{
	struct client *client = file->private_data;
	struct job *job;
	int error;

	if (size != sizeof(job->microseconds))
		return -EINVAL;
	job = kzalloc(sizeof(*job), GFP_KERNEL);
	if (!job)
		return -ENOMEM;
	error = copy_from_user(&job->microseconds, data, size) ? -EFAULT : init_job(job, client);
	if (error) {
		kfree(job);
		return error;
	}

	mutex_lock(&client->lock);
	drm_sched_job_arm(&job->base);
	dma_fence_put(client->last_finished);
	client->last_finished = dma_fence_get(&job->base.s_fence->finished);
	drm_sched_entity_push_job(&job->base);
	mutex_unlock(&client->lock);
	return size;
}

static int client_fsync(struct file *file, loff_t start, loff_t end, int data_only)
{
	struct client *client = file->private_data;
	int error;

	mutex_lock(&client->lock);
	error = dma_fence_wait(client->last_finished, true);
	mutex_unlock(&client->lock);
	return error;
}

static int client_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	drm_sched_entity_destroy(&client->entity);
	dma_fence_put(client->last_finished);
	kfree(client);
	return 0;
}

static const struct file_operations client_ops = {
	.owner = THIS_MODULE,
	.open = client_open,
	.write = client_write,
	.fsync = client_fsync,
	.release = client_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &client_ops,
	.mode = 0666,
};

static int __init fake_gpu_init(void)
{
	struct drm_sched_init_args arguments = {
		.ops = &scheduler_ops,
		.credit_limit = RING_SLOTS,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = "gfx",
	};
	int error;

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	arguments.num_rqs = DRM_SCHED_PRIORITY_COUNT;
#endif
	fence_context = dma_fence_context_alloc(1);
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer.function = finish_first_entry;

	error = misc_register(&device);
	if (error)
		return error;
	arguments.dev = device.this_device;
	error = drm_sched_init(&scheduler, &arguments);
	if (error)
		misc_deregister(&device);
	return error;
}
module_init(fake_gpu_init);

MODULE_DESCRIPTION("A timer behind the DRM scheduler, for tracemark's tests");
MODULE_LICENSE("Dual MIT/GPL");
