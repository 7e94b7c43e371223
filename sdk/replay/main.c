// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>
#include <unistd.h>

#include "ahead.h"
#include "script.h"

static const char usage[] =
	"usage: lbm replay [--json] [--kernel] [--changes] [-w OUT] [--set NAME=VALUE]...\n"
	"                  CAPTURE FILTER...\n"
	"       lbm replay --packets CAPTURE\n\n"
	"Shows which frames of a capture the filters would drop.\n\n"
	"  --json            an object for each dropped frame, and one with the totals\n"
	"  --kernel          ask the loaded modules; needs root, and touches no real traffic\n"
	"  --changes         also show changed frames: the new payload, up to its last change\n"
	"  -w, --write OUT   write the dropped frames as pcapng, with the reasons as comments\n"
	"  --packets         judge nothing; print each packet as replay understands it\n" FILTER_HELP;

struct job {
	struct replay replay;
	const char *path;
	const char *copy_path;
	bool json;
	bool packets_only;
	bool shows_changes;
	const char *script; /* the descriptor of its socket, or NULL */
	struct capture *capture;
	struct ahead *ahead; /* or NULL */
	struct frame frame;
	int encapsulation; /* of the last frame that had one */
	bool understood; /* some frame was of a format that we read */
	u64 decoded, judged, dropped, changed, incomplete;
};

static struct job *current;

static json_t *json_drop(const struct job *job)
{
	json_t *drops = need(json_array()), *first;

	for (size_t i = 0; i < job->replay.filter_count; i++) {
		const struct lbm_filter *filter = &job->replay.filters[i];

		if (filter->frame_reason)
			json_array_append_new(drops,
					      json_pack("{ss ss}", "filter", filter->record->name,
							"reason", filter->frame_reason));
	}
	first = json_pack("{sI}", "frame", (json_int_t)job->frame.number);
	json_object_update(first, json_array_get(drops, 0));
	json_array_remove(drops, 0);
	if (json_array_size(drops))
		json_object_set(first, "also", drops);
	json_decref(drops);
	return first;
}

static void report_drop(const struct job *job)
{
	g_autoptr(GString) comment = g_string_new(NULL);

	for (size_t i = 0; i < job->replay.filter_count; i++) {
		const struct lbm_filter *filter = &job->replay.filters[i];
		const char *reason = filter->frame_reason;

		if (!reason)
			continue;
		g_string_append(comment, comment->len ? "; " : "");
		g_string_append(comment, filter->record->name);
		g_string_append(comment, *reason ? ": " : "");
		g_string_append(comment, reason);
	}
	if (job->json)
		print_json(json_drop(job));
	else
		printf("frame %llu: dropped by %s\n", job->frame.number, comment->str);
	capture_copy(job->capture, comment->str);
}

static void report_change(const struct job *job, const struct packet *packet)
{
	char hex[2 * LBM_MAX_CHANGED + 1] = "";

	for (size_t i = 0; i < packet->head_size; i++)
		snprintf(hex + 2 * i, sizeof(hex) - 2 * i, "%02x", packet->head[i]);
	if (job->json)
		print_json(json_pack("{sI ss}", "frame", (json_int_t)job->frame.number,
				     "changed_to", hex));
	else
		printf("frame %llu: changed to %s\n", job->frame.number, hex);
}

static enum verdict judge_packet(struct packet *packet)
{
	enum verdict verdict = replay_judge(&current->replay, packet);

	current->decoded++;
	if (verdict == VERDICT_ALLOW && packet->head_size) {
		current->changed++;
		if (current->shows_changes)
			report_change(current, packet);
	}
	if (current->script)
		script_show(&current->frame, packet, verdict);
	return verdict;
}

static enum verdict print_packet(struct packet *packet)
{
	const struct frame *frame = &current->frame;
	json_t *object;

	if (packet->dir == LBM_BIND)
		return VERDICT_ALLOW;
	object = need(json_pack("{sI sI ss ss sI}", "frame", (json_int_t)frame->number, "time",
				(json_int_t)frame->time, "subsystem", packet->subsystem->name,
				"direction", packet->dir == LBM_RX ? "rx" : "tx", "device",
				(json_int_t)packet->run.peer->number));
	current->decoded++;
	packet->subsystem->fill(packet, 0);
	json_object_update_new(object, packet->subsystem->describe(packet));
	print_json(object);
	return VERDICT_ALLOW;
}

static bool next_frame(struct job *job)
{
	return job->ahead ? ahead_next(job->ahead, &job->frame) :
			    capture_next(job->capture, &job->frame);
}

static void read_frames(struct job *job)
{
	bool more = next_frame(job);

	current = job;
	capture_start = job->frame.time;
	if (!job->packets_only)
		replay_start(&job->replay);
	if (job->script)
		script_start(&job->replay);
	for (; more; more = next_frame(job)) {
		const struct subsystem *subsystem = subsystem_reading(job->frame.encapsulation);
		enum verdict verdict;

		guarded_frame = job->frame.number;
		if (job->frame.bytes)
			job->encapsulation = job->frame.encapsulation;
		if (!subsystem)
			continue;
		job->understood = true;
		subsystem->decode(&job->frame, job->packets_only ? print_packet : judge_packet);
		verdict = job->replay.frame_verdict;
		job->judged += verdict == VERDICT_ALLOW || verdict == VERDICT_DROP;
		job->incomplete += verdict == VERDICT_UNKNOWN;
		job->dropped += verdict == VERDICT_DROP;
		if (verdict == VERDICT_DROP && !job->script)
			report_drop(job);
		replay_end_frame(&job->replay);
	}
}

static _Noreturn void die_of_nothing(const struct job *job)
{
	const char *damage = capture_damage(job->capture);

	if (damage && (!job->frame.number || job->understood))
		die("%s %s, before any packet to judge; copy or record it again", job->path,
		    damage);
	if (!job->frame.number)
		die("%s has no frames; record it again while the device is in use", job->path);
	if (job->incomplete)
		die("%s lacks something that the filters depend on, in every packet that they "
		    "apply to; record it from before the device connects, with a full snapshot length",
		    job->path);
	if (job->decoded)
		die("%s has nothing that the filters apply to: none of its %llu packets is of a "
		    "kind and direction that their LBM_FILTER asks for",
		    job->path, job->decoded);
	if (job->understood)
		die("%s has nothing that the filters apply to: its frames are all incomplete, "
		    "or are exempt, as root hubs' packets and the recorder's notes are",
		    job->path);
	die("%s has nothing that the filters apply to: its frames are \"%s\", and replay reads %s",
	    job->path, encapsulation_name(job->encapsulation), readable_formats());
}

static json_t *json_totals(const struct job *job)
{
	return json_pack("{sI sI sI so* so*}", "packets", (json_int_t)job->judged, "dropped",
			 (json_int_t)job->dropped, "skipped",
			 (json_int_t)(job->frame.number - job->judged), "changed",
			 job->changed ? json_integer((json_int_t)job->changed) : NULL, "truncated",
			 capture_damage(job->capture) ? json_true() : NULL);
}

static void report_totals(const struct job *job)
{
	u64 skipped = job->frame.number - job->judged;

	if (job->json)
		print_json(json_totals(job));
	else if (job->changed)
		printf("%llu packets, %llu dropped, %llu changed, %llu skipped\n", job->judged,
		       job->dropped, job->changed, skipped);
	else
		printf("%llu packets, %llu dropped, %llu skipped\n", job->judged, job->dropped,
		       skipped);
	if (job->incomplete)
		complain(
			"%llu of the skipped frames lack something that a filter depends on, as when "
			"the capture starts late or its snapshot length is too small",
			job->incomplete);
}

/* Returns EXIT_SUCCESS, or EXIT_PARTIAL if the results cover only part of the capture. */
#define EXIT_PARTIAL 3

static int run(struct job *job, int copy_fd)
{
	int status = EXIT_SUCCESS;

	/* -w copies the frame that was read last, and one from a pipe must not wait for more. */
	if (copy_fd >= 0)
		capture_copy_to(job->capture, copy_fd, job->copy_path);
	else if (g_file_test(job->path, G_FILE_TEST_IS_REGULAR))
		job->ahead = ahead_start(job->capture);
	read_frames(job);
	if (!(job->packets_only ? job->decoded : job->judged))
		die_of_nothing(job);
	if (!job->packets_only)
		report_totals(job);
	if (capture_damage(job->capture)) {
		complain("%s %s; the results cover the frames up to there", job->path,
			 capture_damage(job->capture));
		status = EXIT_PARTIAL;
	}
	if (job->script)
		script_end(json_totals(job));
	capture_close(job->capture);
	return finish_output(status);
}

/* A confined process cannot rename the output into place, so its parent does. */
static int run_with_copy(struct job *job)
{
	struct output output;
	pid_t child;
	int status;

	refuse_to_overwrite(job->copy_path, job->path);
	for (size_t i = 0; i < job->replay.arguments.count; i++)
		refuse_to_overwrite(job->copy_path, job->replay.arguments.objects[i]->source);
	output = output_open(job->copy_path);
	child = fork();
	if (!child)
		_exit(run(job, output.fd));
	if (child < 0 || waitpid(child, &status, 0) != child)
		die("cannot start a process: %s", strerror(errno));
	status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
	if (status != EXIT_FAILURE)
		output_commit(&output);
	return status;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		FILTER_LONG_OPTIONS,
		{ "json", no_argument, NULL, 'j' },
		{ "kernel", no_argument, NULL, 'k' },
		{ "changes", no_argument, NULL, 'c' },
		{ "packets", no_argument, NULL, 'p' },
		{ "script", required_argument, NULL, 's' },
		{ "write", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	static struct job job = { .replay.engine = &native_engine };
	int option;

	while ((option = getopt_long(argc, argv, FILTER_SHORT_OPTIONS "hw:", options, NULL)) !=
	       -1) {
		if (option == 'j')
			job.json = true;
		else if (option == 'k')
			job.replay.engine = &kernel_engine;
		else if (option == 'c')
			job.shows_changes = true;
		else if (option == 'p')
			job.packets_only = true;
		else if (option == 's')
			job.script = optarg;
		else if (option == 'w')
			job.copy_path = optarg;
		else
			filters_option(&job.replay.arguments, option, usage);
	}
	if (job.packets_only && (argc - optind != 1 || job.copy_path))
		die_of_usage(usage, "--packets takes a capture and nothing else");
	if (!job.packets_only && argc - optind < (job.replay.arguments.expressions.count ? 1 : 2))
		die_of_usage(usage, "name a capture and at least one filter");
	if (job.script && (job.packets_only || job.replay.engine != &native_engine))
		die_of_usage(usage, "--script goes with neither --packets nor --kernel");

	if (job.script)
		script_open((int)strtol(job.script, NULL, 10));
	job.path = argv[optind++];
	job.capture = capture_open(job.path);
	if (job.replay.engine == &native_engine)
		compile_expect_native();
	replay_open_filters(&job.replay, argv + optind, argc - optind);
	return (job.copy_path ? run_with_copy(&job) : run(&job, -1)) ? EXIT_FAILURE : EXIT_SUCCESS;
}
