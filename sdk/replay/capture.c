// SPDX-License-Identifier: GPL-2.0
#include "capture.h"

#include <wiretap/wtap.h>
#include <wsutil/buffer.h>
#include <wsutil/wslog.h>

#include "text.h"

struct capture {
	struct text *text; /* or else @file */
	FILE *text_copy;
	wtap *file;
	wtap_rec record;
	Buffer buffer;
	u64 frames;
	char *damage;
	wtap_dumper *copy;
	const char *copy_path;
	wtap_dump_params copy_params;
};

static char *describe_error(int err, const char *detail)
{
	return text_of("%s%s%s", wtap_strerror(err), detail ? ": " : "", detail ?: "");
}

void capture_library_start(void)
{
	static bool started;

	if (started)
		return;
	ws_log_init("lbm", NULL);
	wtap_init(FALSE);
	started = true;
}

struct capture *capture_open(const char *path)
{
	struct capture *capture = g_new0(struct capture, 1);
	char *detail = NULL;
	int err;

	capture_library_start();
	/* First, because libwiretap takes some text for ERF. */
	capture->text = text_open(path);
	if (capture->text)
		return capture;
	capture->file = wtap_open_offline(path, WTAP_TYPE_AUTO, &err, &detail, FALSE);
	if (!capture->file && err == WTAP_ERR_FILE_UNKNOWN_FORMAT)
		die("%s is not a capture that replay reads; save it as pcap or pcapng, or as a UTF-8 "
		    "file of usbmon text or NCI lines",
		    path);
	if (!capture->file && err == WTAP_ERR_SHORT_READ)
		die("%s is cut short inside its header; copy or record it again", path);
	if (!capture->file)
		die("cannot read %s: %s", path, describe_error(err, detail));
	wtap_rec_init(&capture->record);
	ws_buffer_init(&capture->buffer, 1 << 16);
	return capture;
}

static void note_damage(struct capture *capture, char *problem)
{
	capture->damage = text_of("is damaged after frame %llu (%s)", capture->frames, problem);
	free(problem);
}

static bool next_line(struct capture *capture, struct frame *frame)
{
	char *problem = NULL;
	struct frame next;

	if (!text_next(capture->text, &next, &problem)) {
		if (problem)
			note_damage(capture, problem);
		return false;
	}
	*frame = next;
	frame->number = ++capture->frames;
	return true;
}

static u32 flags_of(const wtap_rec *record)
{
	guint32 flags;

	if (wtap_block_get_uint32_option_value(record->block, OPT_PKT_FLAGS, &flags) !=
	    WTAP_OPTTYPE_SUCCESS)
		return 0;
	return flags;
}

static void take_packet(struct frame *frame, const wtap_rec *record, Buffer *buffer)
{
	const wtap_packet_header *header = &record->rec_header.packet_header;

	frame->time = (u64)record->ts.secs * 1000000000 + record->ts.nsecs;
	frame->encapsulation = header->pkt_encap;
	frame->bytes = ws_buffer_start_ptr(buffer);
	frame->size = header->caplen;
	frame->original_size = header->len;
	if (record->presence_flags & WTAP_HAS_INTERFACE_ID)
		frame->interface = header->interface_id;
	if (header->pkt_encap == WTAP_ENCAP_BLUETOOTH_H4)
		frame->flags = flags_of(record);
	memcpy(frame->pseudo_header, &header->pseudo_header, sizeof(frame->pseudo_header));
}

static bool next_record(struct capture *capture, struct frame *frame)
{
	const wtap_rec *record = &capture->record;
	char *detail = NULL;
	gint64 offset;
	int err;

	wtap_rec_reset(&capture->record);
	if (!wtap_read(capture->file, &capture->record, &capture->buffer, &err, &detail, &offset)) {
		if (err == WTAP_ERR_SHORT_READ)
			capture->damage = text_of("is cut short after frame %llu", capture->frames);
		else if (err)
			note_damage(capture, describe_error(err, detail));
		return false;
	}
	*frame = (struct frame){ .number = ++capture->frames, .encapsulation = WTAP_ENCAP_UNKNOWN };
	if (record->rec_type == REC_TYPE_PACKET)
		take_packet(frame, record, &capture->buffer);
	return true;
}

bool capture_next(struct capture *capture, struct frame *frame)
{
	return capture->text ? next_line(capture, frame) : next_record(capture, frame);
}

const char *capture_damage(const struct capture *capture)
{
	return capture->damage;
}

const char *encapsulation_name(int encapsulation)
{
	return wtap_encap_description(encapsulation);
}

static void check_write(const struct capture *capture, bool written, int err, const char *detail)
{
	if (!written)
		die("cannot write %s: %s", capture->copy_path, describe_error(err, detail));
}

/* A pcapng file can describe another interface anywhere. */
static void copy_interfaces(struct capture *capture)
{
	wtap_block_t interface;
	char *detail = NULL;
	int err = 0;

	while ((interface = wtap_get_next_interface_description(capture->file))) {
		bool written = wtap_dump_add_idb(capture->copy, interface, &err, &detail);

		check_write(capture, written, err, detail);
	}
}

void capture_copy_to(struct capture *capture, int fd, const char *path)
{
	char *detail = NULL;
	int err = 0;

	capture->copy_path = path;
	if (capture->text) {
		capture->text_copy = need(fdopen(fd, "w"));
		return;
	}
	wtap_dump_params_init_no_idbs(&capture->copy_params, capture->file);
	/* The capture's decryption secrets are no part of what was dropped. */
	wtap_dump_params_discard_decryption_secrets(&capture->copy_params);
	capture->copy = wtap_dump_fdopen(fd, wtap_pcapng_file_type_subtype(), WTAP_UNCOMPRESSED,
					 &capture->copy_params, &err, &detail);
	check_write(capture, capture->copy, err, detail);
}

void capture_copy(struct capture *capture, const char *comment)
{
	wtap_rec *record = &capture->record;
	char *detail = NULL;
	bool written;
	int err = 0;

	if (capture->text_copy)
		text_copy(capture->text, capture->text_copy, comment);
	if (!capture->copy)
		return;
	copy_interfaces(capture);
	record->block = record->block ?: wtap_block_create(WTAP_BLOCK_PACKET);
	wtap_block_add_string_option(record->block, OPT_COMMENT, comment, strlen(comment));
	written = wtap_dump(capture->copy, record, ws_buffer_start_ptr(&capture->buffer), &err,
			    &detail);
	check_write(capture, written, err, detail);
}

static void close_text(struct capture *capture)
{
	FILE *copy = capture->text_copy;

	if (copy && (ferror(copy) || fclose(copy)))
		die("cannot write %s: %s", capture->copy_path, strerror(errno));
	text_close(capture->text);
}

static void close_records(struct capture *capture)
{
	char *detail = NULL;
	int err = 0;

	if (capture->copy) {
		bool written;

		copy_interfaces(capture);
		written = wtap_dump_close(capture->copy, NULL, &err, &detail);
		check_write(capture, written, err, detail);
		wtap_dump_params_cleanup(&capture->copy_params);
	}
	wtap_rec_cleanup(&capture->record);
	ws_buffer_free(&capture->buffer);
	wtap_close(capture->file);
}

void capture_close(struct capture *capture)
{
	if (capture->text)
		close_text(capture);
	else
		close_records(capture);
	free(capture->damage);
	g_free(capture);
}
