/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The least that each HCI command and its successful reply hold: volume 4 part E,
 * sections 7.1 to 7.8. A reply counts from its status. One that only repeats the
 * command's address or handle is listed only if Linux insists on that.
 */
#pragma once

#include "common.h"

struct exchange {
	struct layout command;
	struct layout reply;
};

static const struct exchange link_control_group[] = {
	[0x01] = { { 5 } }, /* Inquiry */
	[0x03] = { { 9 } }, /* Periodic Inquiry Mode */
	[0x05] = { { 13 } }, /* Create Connection */
	[0x06] = { { 3 } }, /* Disconnect */
	[0x08] = { { 6 } }, /* Create Connection Cancel */
	[0x09] = { { 7 } }, /* Accept Connection Request */
	[0x0a] = { { 7 } }, /* Reject Connection Request */
	[0x0b] = { { 22 } }, /* Link Key Request Reply */
	[0x0c] = { { 6 } }, /* Link Key Request Negative Reply */
	[0x0d] = { { 23 }, { 7 } }, /* PIN Code Request Reply */
	[0x0e] = { { 6 }, { 7 } }, /* PIN Code Request Negative Reply */
	[0x0f] = { { 4 } }, /* Change Connection Packet Type */
	[0x11] = { { 2 } }, /* Authentication Requested */
	[0x13] = { { 3 } }, /* Set Connection Encryption */
	[0x15] = { { 2 } }, /* Change Connection Link Key */
	[0x19] = { { 10 } }, /* Remote Name Request */
	[0x1a] = { { 6 } }, /* Remote Name Request Cancel */
	[0x1b] = { { 2 } }, /* Read Remote Supported Features */
	[0x1c] = { { 3 } }, /* Read Remote Extended Features */
	[0x1d] = { { 2 } }, /* Read Remote Version Information */
	[0x1f] = { { 2 } }, /* Read Clock Offset */
	[0x20] = { { 2 }, { 8 } }, /* Read LMP Handle */
	[0x28] = { { 17 } }, /* Setup Synchronous Connection */
	[0x29] = { { 21 } }, /* Accept Synchronous Connection Request */
	[0x2a] = { { 7 } }, /* Reject Synchronous Connection Request */
	[0x2b] = { { 9 } }, /* IO Capability Request Reply */
	[0x2c] = { { 6 }, { 7 } }, /* User Confirmation Request Reply */
	[0x2d] = { { 6 }, { 7 } }, /* User Confirmation Request Negative Reply */
	[0x2e] = { { 10 }, { 7 } }, /* User Passkey Request Reply */
	[0x2f] = { { 6 }, { 7 } }, /* User Passkey Request Negative Reply */
	[0x30] = { { 38 } }, /* Remote OOB Data Request Reply */
	[0x33] = { { 6 } }, /* Remote OOB Data Request Negative Reply */
	[0x34] = { { 7 } }, /* IO Capability Request Negative Reply */
	[0x3d] = { { 59 } }, /* Enhanced Setup Synchronous Connection */
	[0x3e] = { { 63 } }, /* Enhanced Accept Synchronous Connection Request */
	[0x41] = { { 11 } }, /* Set Connectionless Peripheral Broadcast */
	[0x45] = { { 70 } }, /* Remote OOB Extended Data Request Reply */
};

static const struct exchange link_policy_group[] = {
	[0x01] = { { 6 } }, /* Hold Mode */
	[0x03] = { { 10 } }, /* Sniff Mode */
	[0x04] = { { 2 } }, /* Exit Sniff Mode */
	[0x07] = { { 20 } }, /* QoS Setup */
	[0x09] = { { 2 }, { 4 } }, /* Role Discovery */
	[0x0b] = { { 7 } }, /* Switch Role */
	[0x0c] = { { 2 }, { 5 } }, /* Read Link Policy Settings */
	[0x0d] = { { 4 }, { 3 } }, /* Write Link Policy Settings */
	[0x0e] = { { 0 }, { 3 } }, /* Read Default Link Policy Settings */
	[0x0f] = { { 2 } }, /* Write Default Link Policy Settings */
	[0x10] = { { 21 } }, /* Flow Specification */
	[0x11] = { { 8 } }, /* Sniff Subrating */
};

static const struct exchange baseband_group[] = {
	[0x01] = { { 8 } }, /* Set Event Mask */
	[0x05] = { { 1 } }, /* Set Event Filter */
	[0x08] = { { 2 } }, /* Flush */
	[0x0a] = { { 1 } }, /* Write PIN Type */
	[0x0d] = { { 7 }, { 5 } }, /* Read Stored Link Key */
	[0x11] = { { 1, 22 } }, /* Write Stored Link Key */
	[0x12] = { { 7 }, { 3 } }, /* Delete Stored Link Key */
	[0x13] = { { 248 } }, /* Write Local Name */
	[0x14] = { { 0 }, { 249 } }, /* Read Local Name */
	[0x15] = { { 0 }, { 3 } }, /* Read Connection Accept Timeout */
	[0x16] = { { 2 } }, /* Write Connection Accept Timeout */
	[0x17] = { { 0 }, { 3 } }, /* Read Page Timeout */
	[0x18] = { { 2 } }, /* Write Page Timeout */
	[0x19] = { { 0 }, { 2 } }, /* Read Scan Enable */
	[0x1a] = { { 1 } }, /* Write Scan Enable */
	[0x1b] = { { 0 }, { 5 } }, /* Read Page Scan Activity */
	[0x1c] = { { 4 } }, /* Write Page Scan Activity */
	[0x1d] = { { 0 }, { 5 } }, /* Read Inquiry Scan Activity */
	[0x1e] = { { 4 } }, /* Write Inquiry Scan Activity */
	[0x1f] = { { 0 }, { 2 } }, /* Read Authentication Enable */
	[0x20] = { { 1 } }, /* Write Authentication Enable */
	[0x22] = { { 1 } }, /* Write Encryption Mode */
	[0x23] = { { 0 }, { 4 } }, /* Read Class of Device */
	[0x24] = { { 3 } }, /* Write Class of Device */
	[0x25] = { { 0 }, { 3 } }, /* Read Voice Setting */
	[0x26] = { { 2 } }, /* Write Voice Setting */
	[0x28] = { { 4 } }, /* Write Automatic Flush Timeout */
	[0x2d] = { { 3 }, { 4 } }, /* Read Transmit Power Level */
	[0x2f] = { { 1 } }, /* Write Synchronous Flow Control Enable */
	[0x31] = { { 1 } }, /* Set Controller To Host Flow Control */
	[0x33] = { { 7 } }, /* Host Buffer Size */
	[0x35] = { { 1, 4 } }, /* Host Number Of Completed Packets */
	[0x36] = { { 2 }, { 5 } }, /* Read Link Supervision Timeout */
	[0x37] = { { 4 } }, /* Write Link Supervision Timeout */
	[0x38] = { { 0 }, { 2 } }, /* Read Number Of Supported IAC */
	[0x39] = { { 0 }, { 2, 3 } }, /* Read Current IAC LAP */
	[0x3a] = { { 1, 3 } }, /* Write Current IAC LAP */
	[0x3f] = { { 10 } }, /* Set AFH Host Channel Classification */
	[0x43] = { { 1 } }, /* Write Inquiry Scan Type */
	[0x44] = { { 0 }, { 2 } }, /* Read Inquiry Mode */
	[0x45] = { { 1 } }, /* Write Inquiry Mode */
	[0x46] = { { 0 }, { 2 } }, /* Read Page Scan Type */
	[0x47] = { { 1 } }, /* Write Page Scan Type */
	[0x51] = { { 0 }, { 242 } }, /* Read Extended Inquiry Response */
	[0x52] = { { 241 } }, /* Write Extended Inquiry Response */
	[0x55] = { { 0 }, { 2 } }, /* Read Simple Pairing Mode */
	[0x56] = { { 1 } }, /* Write Simple Pairing Mode */
	[0x57] = { { 0 }, { 33 } }, /* Read Local OOB Data */
	[0x58] = { { 0 }, { 2 } }, /* Read Inquiry Response Transmit Power Level */
	[0x5a] = { { 0 }, { 2 } }, /* Read Default Erroneous Data Reporting */
	[0x5b] = { { 1 } }, /* Write Default Erroneous Data Reporting */
	[0x63] = { { 8 } }, /* Set Event Mask Page 2 */
	[0x6c] = { { 0 }, { 3 } }, /* Read LE Host Support */
	[0x6d] = { { 2 } }, /* Write LE Host Support */
	[0x74] = { { 1 } }, /* Set Reserved LT_ADDR */
	[0x75] = { { 1 } }, /* Delete Reserved LT_ADDR */
	[0x76] = { { 3, 1 } }, /* Set Connectionless Peripheral Broadcast Data */
	[0x78] = { { 9 } }, /* Write Synchronization Train Parameters */
	[0x7a] = { { 1 } }, /* Write Secure Connections Host Support */
	[0x7b] = { { 2 }, { 5 } }, /* Read Authenticated Payload Timeout */
	[0x7c] = { { 4 }, { 3 } }, /* Write Authenticated Payload Timeout */
	[0x7d] = { { 0 }, { 65 } }, /* Read Local OOB Extended Data */
	[0x84] = { { 1 } }, /* Set Min Encryption Key Size */
};

static const struct exchange informational_group[] = {
	[0x01] = { { 0 }, { 9 } }, /* Read Local Version Information */
	[0x02] = { { 0 }, { 65 } }, /* Read Local Supported Commands */
	[0x03] = { { 0 }, { 9 } }, /* Read Local Supported Features */
	[0x04] = { { 1 }, { 11 } }, /* Read Local Extended Features */
	[0x05] = { { 0 }, { 8 } }, /* Read Buffer Size */
	[0x09] = { { 0 }, { 7 } }, /* Read BD_ADDR */
	[0x0c] = { { 0 }, { 3 } }, /* Read Local Simple Pairing Options */
};

static const struct exchange status_group[] = {
	[0x03] = { { 2 }, { 4 } }, /* Get Link Quality */
	[0x05] = { { 2 }, { 4 } }, /* Read RSSI */
	[0x06] = { { 2 }, { 14 } }, /* Read AFH Channel Map */
	[0x07] = { { 3 }, { 9 } }, /* Read Clock */
	[0x08] = { { 2 }, { 4 } }, /* Read Encryption Key Size */
};

static const struct exchange testing_group[] = {
	[0x02] = { { 1 } }, /* Write Loopback Mode */
	[0x04] = { { 1 } }, /* Write Simple Pairing Debug Mode */
};

static const struct exchange le_group[] = {
	[0x01] = { { 8 } }, /* Set Event Mask */
	[0x02] = { { 0 }, { 4 } }, /* Read Buffer Size */
	[0x03] = { { 0 }, { 9 } }, /* Read Local Supported Features */
	[0x05] = { { 6 } }, /* Set Random Address */
	[0x06] = { { 15 } }, /* Set Advertising Parameters */
	[0x07] = { { 0 }, { 2 } }, /* Read Advertising Physical Channel Tx Power */
	[0x08] = { { 1, 1 } }, /* Set Advertising Data; controllers do without its padding */
	[0x09] = { { 1, 1 } }, /* Set Scan Response Data; the same */
	[0x0a] = { { 1 } }, /* Set Advertising Enable */
	[0x0b] = { { 7 } }, /* Set Scan Parameters */
	[0x0c] = { { 2 } }, /* Set Scan Enable */
	[0x0d] = { { 25 } }, /* Create Connection */
	[0x0f] = { { 0 }, { 2 } }, /* Read Filter Accept List Size */
	[0x11] = { { 7 } }, /* Add Device To Filter Accept List */
	[0x12] = { { 7 } }, /* Remove Device From Filter Accept List */
	[0x13] = { { 14 } }, /* Connection Update */
	[0x14] = { { 5 } }, /* Set Host Channel Classification */
	[0x15] = { { 2 }, { 8 } }, /* Read Channel Map */
	[0x16] = { { 2 } }, /* Read Remote Features */
	[0x17] = { { 32 }, { 17 } }, /* Encrypt */
	[0x18] = { { 0 }, { 9 } }, /* Rand */
	[0x19] = { { 28 } }, /* Enable Encryption */
	[0x1a] = { { 18 } }, /* Long Term Key Request Reply */
	[0x1b] = { { 2 } }, /* Long Term Key Request Negative Reply */
	[0x1c] = { { 0 }, { 9 } }, /* Read Supported States */
	[0x20] = { { 14 } }, /* Remote Connection Parameter Request Reply */
	[0x21] = { { 3 } }, /* Remote Connection Parameter Request Negative Reply */
	[0x22] = { { 6 } }, /* Set Data Length */
	[0x23] = { { 0 }, { 5 } }, /* Read Suggested Default Data Length */
	[0x24] = { { 4 } }, /* Write Suggested Default Data Length */
	[0x26] = { { 64 } }, /* Generate DHKey */
	[0x27] = { { 39 } }, /* Add Device To Resolving List */
	[0x28] = { { 7 } }, /* Remove Device From Resolving List */
	[0x2a] = { { 0 }, { 2 } }, /* Read Resolving List Size */
	[0x2d] = { { 1 } }, /* Set Address Resolution Enable */
	[0x2e] = { { 2 } }, /* Set Resolvable Private Address Timeout */
	[0x2f] = { { 0 }, { 9 } }, /* Read Maximum Data Length */
	[0x30] = { { 2 }, { 5 } }, /* Read PHY */
	[0x31] = { { 3 } }, /* Set Default PHY */
	[0x32] = { { 7 } }, /* Set PHY */
	[0x35] = { { 7 } }, /* Set Advertising Set Random Address */
	[0x36] = { { 25 }, { 2 } }, /* Set Extended Advertising Parameters */
	[0x37] = { { 4, 1 } }, /* Set Extended Advertising Data */
	[0x38] = { { 4, 1 } }, /* Set Extended Scan Response Data */
	[0x39] = { { 2, 4 } }, /* Set Extended Advertising Enable */
	[0x3a] = { { 0 }, { 3 } }, /* Read Maximum Advertising Data Length */
	[0x3b] = { { 0 }, { 2 } }, /* Read Number of Supported Advertising Sets */
	[0x3c] = { { 1 } }, /* Remove Advertising Set */
	[0x3e] = { { 7 } }, /* Set Periodic Advertising Parameters */
	[0x3f] = { { 3, 1 } }, /* Set Periodic Advertising Data */
	[0x40] = { { 2 } }, /* Set Periodic Advertising Enable */
	[0x41] = { { 3 } }, /* Set Extended Scan Parameters */
	[0x42] = { { 6 } }, /* Set Extended Scan Enable */
	[0x43] = { { 10 } }, /* Extended Create Connection */
	[0x44] = { { 14 } }, /* Periodic Advertising Create Sync */
	[0x46] = { { 2 } }, /* Periodic Advertising Terminate Sync */
	[0x4b] = { { 0 }, { 3 } }, /* Read Transmit Power */
	[0x4e] = { { 8 } }, /* Set Privacy Mode */
	[0x60] = { { 0 }, { 7 } }, /* Read Buffer Size, version 2 */
	[0x61] = { { 2 } }, /* Read ISO TX Sync */
	[0x62] = { { 15, 9 }, { 3, 2 } }, /* Set CIG Parameters */
	[0x64] = { { 1, 4 } }, /* Create CIS */
	[0x65] = { { 1 } }, /* Remove CIG */
	[0x66] = { { 2 } }, /* Accept CIS Request */
	[0x67] = { { 3 } }, /* Reject CIS Request */
	[0x68] = { { 31 } }, /* Create BIG */
	[0x6a] = { { 2 } }, /* Terminate BIG */
	[0x6b] = { { 24, 1 } }, /* BIG Create Sync */
	[0x6c] = { { 1 } }, /* BIG Terminate Sync */
	[0x6e] = { { 13, 1 }, { 3 } }, /* Setup ISO Data Path */
	[0x6f] = { { 3 } }, /* Remove ISO Data Path */
	[0x74] = { { 2 } }, /* Set Host Feature */
};

static __always_inline const struct exchange *exchange_of(__u16 opcode)
{
	__u16 number = opcode & 0x3ff;

	switch (opcode >> 10) {
	case 1:
		return ROW(link_control_group, number);
	case 2:
		return ROW(link_policy_group, number);
	case 3:
		return ROW(baseband_group, number);
	case 4:
		return ROW(informational_group, number);
	case 5:
		return ROW(status_group, number);
	case 6:
		return ROW(testing_group, number);
	case 8:
		return ROW(le_group, number);
	default:
		return NULL;
	}
}
