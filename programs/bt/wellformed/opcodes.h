/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The least that each HCI command and its successful reply hold: volume 4 part E,
 * sections 7.1 to 7.8. A reply counts from its status. One that only repeats the
 * command's address or handle is listed only if Linux insists on that.
 */
#pragma once

#include "common.h"

#define STATUS SIZE(1)

struct exchange {
	struct layout command;
	struct layout reply;
};

static const struct exchange link_control_group[] = {
	[0x01] = { SIZE(5), STATUS }, /* Inquiry */
	[0x03] = { SIZE(9), STATUS }, /* Periodic Inquiry Mode */
	[0x05] = { SIZE(13), STATUS }, /* Create Connection */
	[0x06] = { SIZE(3), STATUS }, /* Disconnect */
	[0x08] = { SIZE(6), STATUS }, /* Create Connection Cancel */
	[0x09] = { SIZE(7), STATUS }, /* Accept Connection Request */
	[0x0a] = { SIZE(7), STATUS }, /* Reject Connection Request */
	[0x0b] = { SIZE(22), STATUS }, /* Link Key Request Reply */
	[0x0c] = { SIZE(6), STATUS }, /* Link Key Request Negative Reply */
	[0x0d] = { SIZE(23), SIZE(7) }, /* PIN Code Request Reply */
	[0x0e] = { SIZE(6), SIZE(7) }, /* PIN Code Request Negative Reply */
	[0x0f] = { SIZE(4), STATUS }, /* Change Connection Packet Type */
	[0x11] = { SIZE(2), STATUS }, /* Authentication Requested */
	[0x13] = { SIZE(3), STATUS }, /* Set Connection Encryption */
	[0x15] = { SIZE(2), STATUS }, /* Change Connection Link Key */
	[0x19] = { SIZE(10), STATUS }, /* Remote Name Request */
	[0x1a] = { SIZE(6), STATUS }, /* Remote Name Request Cancel */
	[0x1b] = { SIZE(2), STATUS }, /* Read Remote Supported Features */
	[0x1c] = { SIZE(3), STATUS }, /* Read Remote Extended Features */
	[0x1d] = { SIZE(2), STATUS }, /* Read Remote Version Information */
	[0x1f] = { SIZE(2), STATUS }, /* Read Clock Offset */
	[0x20] = { SIZE(2), SIZE(8) }, /* Read LMP Handle */
	[0x28] = { SIZE(17), STATUS }, /* Setup Synchronous Connection */
	[0x29] = { SIZE(21), STATUS }, /* Accept Synchronous Connection Request */
	[0x2a] = { SIZE(7), STATUS }, /* Reject Synchronous Connection Request */
	[0x2b] = { SIZE(9), STATUS }, /* IO Capability Request Reply */
	[0x2c] = { SIZE(6), SIZE(7) }, /* User Confirmation Request Reply */
	[0x2d] = { SIZE(6), SIZE(7) }, /* User Confirmation Request Negative Reply */
	[0x2e] = { SIZE(10), SIZE(7) }, /* User Passkey Request Reply */
	[0x2f] = { SIZE(6), SIZE(7) }, /* User Passkey Request Negative Reply */
	[0x30] = { SIZE(38), STATUS }, /* Remote OOB Data Request Reply */
	[0x33] = { SIZE(6), STATUS }, /* Remote OOB Data Request Negative Reply */
	[0x34] = { SIZE(7), STATUS }, /* IO Capability Request Negative Reply */
	[0x3d] = { SIZE(59), STATUS }, /* Enhanced Setup Synchronous Connection */
	[0x3e] = { SIZE(63), STATUS }, /* Enhanced Accept Synchronous Connection Request */
	[0x41] = { SIZE(11), STATUS }, /* Set Connectionless Peripheral Broadcast */
	[0x45] = { SIZE(70), STATUS }, /* Remote OOB Extended Data Request Reply */
};

static const struct exchange link_policy_group[] = {
	[0x01] = { SIZE(6), STATUS }, /* Hold Mode */
	[0x03] = { SIZE(10), STATUS }, /* Sniff Mode */
	[0x04] = { SIZE(2), STATUS }, /* Exit Sniff Mode */
	[0x07] = { SIZE(20), STATUS }, /* QoS Setup */
	[0x09] = { SIZE(2), SIZE(4) }, /* Role Discovery */
	[0x0b] = { SIZE(7), STATUS }, /* Switch Role */
	[0x0c] = { SIZE(2), SIZE(5) }, /* Read Link Policy Settings */
	[0x0d] = { SIZE(4), SIZE(3) }, /* Write Link Policy Settings */
	[0x0e] = { SIZE(0), SIZE(3) }, /* Read Default Link Policy Settings */
	[0x0f] = { SIZE(2), STATUS }, /* Write Default Link Policy Settings */
	[0x10] = { SIZE(21), STATUS }, /* Flow Specification */
	[0x11] = { SIZE(8), STATUS }, /* Sniff Subrating */
};

static const struct exchange baseband_group[] = {
	[0x01] = { SIZE(8), STATUS }, /* Set Event Mask */
	[0x05] = { SIZE(1), STATUS }, /* Set Event Filter */
	[0x08] = { SIZE(2), STATUS }, /* Flush */
	[0x0a] = { SIZE(1), STATUS }, /* Write PIN Type */
	[0x0d] = { SIZE(7), SIZE(5) }, /* Read Stored Link Key */
	[0x11] = { LIST(1, 22), STATUS }, /* Write Stored Link Key */
	[0x12] = { SIZE(7), SIZE(3) }, /* Delete Stored Link Key */
	[0x13] = { SIZE(248), STATUS }, /* Write Local Name */
	[0x14] = { SIZE(0), SIZE(249) }, /* Read Local Name */
	[0x15] = { SIZE(0), SIZE(3) }, /* Read Connection Accept Timeout */
	[0x16] = { SIZE(2), STATUS }, /* Write Connection Accept Timeout */
	[0x17] = { SIZE(0), SIZE(3) }, /* Read Page Timeout */
	[0x18] = { SIZE(2), STATUS }, /* Write Page Timeout */
	[0x19] = { SIZE(0), SIZE(2) }, /* Read Scan Enable */
	[0x1a] = { SIZE(1), STATUS }, /* Write Scan Enable */
	[0x1b] = { SIZE(0), SIZE(5) }, /* Read Page Scan Activity */
	[0x1c] = { SIZE(4), STATUS }, /* Write Page Scan Activity */
	[0x1d] = { SIZE(0), SIZE(5) }, /* Read Inquiry Scan Activity */
	[0x1e] = { SIZE(4), STATUS }, /* Write Inquiry Scan Activity */
	[0x1f] = { SIZE(0), SIZE(2) }, /* Read Authentication Enable */
	[0x20] = { SIZE(1), STATUS }, /* Write Authentication Enable */
	[0x22] = { SIZE(1), STATUS }, /* Write Encryption Mode */
	[0x23] = { SIZE(0), SIZE(4) }, /* Read Class of Device */
	[0x24] = { SIZE(3), STATUS }, /* Write Class of Device */
	[0x25] = { SIZE(0), SIZE(3) }, /* Read Voice Setting */
	[0x26] = { SIZE(2), STATUS }, /* Write Voice Setting */
	[0x28] = { SIZE(4), STATUS }, /* Write Automatic Flush Timeout */
	[0x2d] = { SIZE(3), SIZE(4) }, /* Read Transmit Power Level */
	[0x2f] = { SIZE(1), STATUS }, /* Write Synchronous Flow Control Enable */
	[0x31] = { SIZE(1), STATUS }, /* Set Controller To Host Flow Control */
	[0x33] = { SIZE(7), STATUS }, /* Host Buffer Size */
	[0x35] = { LIST(1, 4), STATUS }, /* Host Number Of Completed Packets */
	[0x36] = { SIZE(2), SIZE(5) }, /* Read Link Supervision Timeout */
	[0x37] = { SIZE(4), STATUS }, /* Write Link Supervision Timeout */
	[0x38] = { SIZE(0), SIZE(2) }, /* Read Number Of Supported IAC */
	[0x39] = { SIZE(0), LIST(2, 3) }, /* Read Current IAC LAP */
	[0x3a] = { LIST(1, 3), STATUS }, /* Write Current IAC LAP */
	[0x3f] = { SIZE(10), STATUS }, /* Set AFH Host Channel Classification */
	[0x43] = { SIZE(1), STATUS }, /* Write Inquiry Scan Type */
	[0x44] = { SIZE(0), SIZE(2) }, /* Read Inquiry Mode */
	[0x45] = { SIZE(1), STATUS }, /* Write Inquiry Mode */
	[0x46] = { SIZE(0), SIZE(2) }, /* Read Page Scan Type */
	[0x47] = { SIZE(1), STATUS }, /* Write Page Scan Type */
	[0x51] = { SIZE(0), SIZE(242) }, /* Read Extended Inquiry Response */
	[0x52] = { SIZE(241), STATUS }, /* Write Extended Inquiry Response */
	[0x55] = { SIZE(0), SIZE(2) }, /* Read Simple Pairing Mode */
	[0x56] = { SIZE(1), STATUS }, /* Write Simple Pairing Mode */
	[0x57] = { SIZE(0), SIZE(33) }, /* Read Local OOB Data */
	[0x58] = { SIZE(0), SIZE(2) }, /* Read Inquiry Response Transmit Power Level */
	[0x5a] = { SIZE(0), SIZE(2) }, /* Read Default Erroneous Data Reporting */
	[0x5b] = { SIZE(1), STATUS }, /* Write Default Erroneous Data Reporting */
	[0x63] = { SIZE(8), STATUS }, /* Set Event Mask Page 2 */
	[0x6c] = { SIZE(0), SIZE(3) }, /* Read LE Host Support */
	[0x6d] = { SIZE(2), STATUS }, /* Write LE Host Support */
	[0x74] = { SIZE(1), STATUS }, /* Set Reserved LT_ADDR */
	[0x75] = { SIZE(1), STATUS }, /* Delete Reserved LT_ADDR */
	[0x76] = { LIST(3, 1), STATUS }, /* Set Connectionless Peripheral Broadcast Data */
	[0x78] = { SIZE(9), STATUS }, /* Write Synchronization Train Parameters */
	[0x7a] = { SIZE(1), STATUS }, /* Write Secure Connections Host Support */
	[0x7b] = { SIZE(2), SIZE(5) }, /* Read Authenticated Payload Timeout */
	[0x7c] = { SIZE(4), SIZE(3) }, /* Write Authenticated Payload Timeout */
	[0x7d] = { SIZE(0), SIZE(65) }, /* Read Local OOB Extended Data */
	[0x84] = { SIZE(1), STATUS }, /* Set Min Encryption Key Size */
};

static const struct exchange informational_group[] = {
	[0x01] = { SIZE(0), SIZE(9) }, /* Read Local Version Information */
	[0x02] = { SIZE(0), SIZE(65) }, /* Read Local Supported Commands */
	[0x03] = { SIZE(0), SIZE(9) }, /* Read Local Supported Features */
	[0x04] = { SIZE(1), SIZE(11) }, /* Read Local Extended Features */
	[0x05] = { SIZE(0), SIZE(8) }, /* Read Buffer Size */
	[0x09] = { SIZE(0), SIZE(7) }, /* Read BD_ADDR */
	[0x0c] = { SIZE(0), SIZE(3) }, /* Read Local Simple Pairing Options */
};

static const struct exchange status_group[] = {
	[0x03] = { SIZE(2), SIZE(4) }, /* Get Link Quality */
	[0x05] = { SIZE(2), SIZE(4) }, /* Read RSSI */
	[0x06] = { SIZE(2), SIZE(14) }, /* Read AFH Channel Map */
	[0x07] = { SIZE(3), SIZE(9) }, /* Read Clock */
	[0x08] = { SIZE(2), SIZE(4) }, /* Read Encryption Key Size */
};

static const struct exchange testing_group[] = {
	[0x02] = { SIZE(1), STATUS }, /* Write Loopback Mode */
	[0x04] = { SIZE(1), STATUS }, /* Write Simple Pairing Debug Mode */
};

static const struct exchange le_group[] = {
	[0x01] = { SIZE(8), STATUS }, /* Set Event Mask */
	[0x02] = { SIZE(0), SIZE(4) }, /* Read Buffer Size */
	[0x03] = { SIZE(0), SIZE(9) }, /* Read Local Supported Features */
	[0x05] = { SIZE(6), STATUS }, /* Set Random Address */
	[0x06] = { SIZE(15), STATUS }, /* Set Advertising Parameters */
	[0x07] = { SIZE(0), SIZE(2) }, /* Read Advertising Physical Channel Tx Power */
	[0x08] = { LIST(1, 1),
		   STATUS }, /* Set Advertising Data; controllers do without its padding */
	[0x09] = { LIST(1, 1), STATUS }, /* Set Scan Response Data; the same */
	[0x0a] = { SIZE(1), STATUS }, /* Set Advertising Enable */
	[0x0b] = { SIZE(7), STATUS }, /* Set Scan Parameters */
	[0x0c] = { SIZE(2), STATUS }, /* Set Scan Enable */
	[0x0d] = { SIZE(25), STATUS }, /* Create Connection */
	[0x0f] = { SIZE(0), SIZE(2) }, /* Read Filter Accept List Size */
	[0x11] = { SIZE(7), STATUS }, /* Add Device To Filter Accept List */
	[0x12] = { SIZE(7), STATUS }, /* Remove Device From Filter Accept List */
	[0x13] = { SIZE(14), STATUS }, /* Connection Update */
	[0x14] = { SIZE(5), STATUS }, /* Set Host Channel Classification */
	[0x15] = { SIZE(2), SIZE(8) }, /* Read Channel Map */
	[0x16] = { SIZE(2), STATUS }, /* Read Remote Features */
	[0x17] = { SIZE(32), SIZE(17) }, /* Encrypt */
	[0x18] = { SIZE(0), SIZE(9) }, /* Rand */
	[0x19] = { SIZE(28), STATUS }, /* Enable Encryption */
	[0x1a] = { SIZE(18), STATUS }, /* Long Term Key Request Reply */
	[0x1b] = { SIZE(2), STATUS }, /* Long Term Key Request Negative Reply */
	[0x1c] = { SIZE(0), SIZE(9) }, /* Read Supported States */
	[0x20] = { SIZE(14), STATUS }, /* Remote Connection Parameter Request Reply */
	[0x21] = { SIZE(3), STATUS }, /* Remote Connection Parameter Request Negative Reply */
	[0x22] = { SIZE(6), STATUS }, /* Set Data Length */
	[0x23] = { SIZE(0), SIZE(5) }, /* Read Suggested Default Data Length */
	[0x24] = { SIZE(4), STATUS }, /* Write Suggested Default Data Length */
	[0x26] = { SIZE(64), STATUS }, /* Generate DHKey */
	[0x27] = { SIZE(39), STATUS }, /* Add Device To Resolving List */
	[0x28] = { SIZE(7), STATUS }, /* Remove Device From Resolving List */
	[0x2a] = { SIZE(0), SIZE(2) }, /* Read Resolving List Size */
	[0x2d] = { SIZE(1), STATUS }, /* Set Address Resolution Enable */
	[0x2e] = { SIZE(2), STATUS }, /* Set Resolvable Private Address Timeout */
	[0x2f] = { SIZE(0), SIZE(9) }, /* Read Maximum Data Length */
	[0x30] = { SIZE(2), SIZE(5) }, /* Read PHY */
	[0x31] = { SIZE(3), STATUS }, /* Set Default PHY */
	[0x32] = { SIZE(7), STATUS }, /* Set PHY */
	[0x35] = { SIZE(7), STATUS }, /* Set Advertising Set Random Address */
	[0x36] = { SIZE(25), SIZE(2) }, /* Set Extended Advertising Parameters */
	[0x37] = { LIST(4, 1), STATUS }, /* Set Extended Advertising Data */
	[0x38] = { LIST(4, 1), STATUS }, /* Set Extended Scan Response Data */
	[0x39] = { LIST(2, 4), STATUS }, /* Set Extended Advertising Enable */
	[0x3a] = { SIZE(0), SIZE(3) }, /* Read Maximum Advertising Data Length */
	[0x3b] = { SIZE(0), SIZE(2) }, /* Read Number of Supported Advertising Sets */
	[0x3c] = { SIZE(1), STATUS }, /* Remove Advertising Set */
	[0x3e] = { SIZE(7), STATUS }, /* Set Periodic Advertising Parameters */
	[0x3f] = { LIST(3, 1), STATUS }, /* Set Periodic Advertising Data */
	[0x40] = { SIZE(2), STATUS }, /* Set Periodic Advertising Enable */
	[0x41] = { SIZE(3), STATUS }, /* Set Extended Scan Parameters */
	[0x42] = { SIZE(6), STATUS }, /* Set Extended Scan Enable */
	[0x43] = { SIZE(10), STATUS }, /* Extended Create Connection */
	[0x44] = { SIZE(14), STATUS }, /* Periodic Advertising Create Sync */
	[0x46] = { SIZE(2), STATUS }, /* Periodic Advertising Terminate Sync */
	[0x4b] = { SIZE(0), SIZE(3) }, /* Read Transmit Power */
	[0x4e] = { SIZE(8), STATUS }, /* Set Privacy Mode */
	[0x60] = { SIZE(0), SIZE(7) }, /* Read Buffer Size, version 2 */
	[0x61] = { SIZE(2), STATUS }, /* Read ISO TX Sync */
	[0x62] = { LIST(15, 9), LIST(3, 2) }, /* Set CIG Parameters */
	[0x64] = { LIST(1, 4), STATUS }, /* Create CIS */
	[0x65] = { SIZE(1), STATUS }, /* Remove CIG */
	[0x66] = { SIZE(2), STATUS }, /* Accept CIS Request */
	[0x67] = { SIZE(3), STATUS }, /* Reject CIS Request */
	[0x68] = { SIZE(31), STATUS }, /* Create BIG */
	[0x6a] = { SIZE(2), STATUS }, /* Terminate BIG */
	[0x6b] = { LIST(24, 1), STATUS }, /* BIG Create Sync */
	[0x6c] = { SIZE(1), STATUS }, /* BIG Terminate Sync */
	[0x6e] = { LIST(13, 1), SIZE(3) }, /* Setup ISO Data Path */
	[0x6f] = { SIZE(3), STATUS }, /* Remove ISO Data Path */
	[0x74] = { SIZE(2), STATUS }, /* Set Host Feature */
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
