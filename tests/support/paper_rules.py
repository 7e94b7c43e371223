"""The rules that the LBM paper prints. Those marked had their parentheses balanced."""

MOUSE = "usb.idVendor == 0x413c && usb.idProduct == 0x3010"
DESK = """usb.idVendor == 0x413c && (
    usb.idProduct == 0x3010 || // Mouse
    usb.idProduct == 0x2003 || // Keyboard
    usb.idProduct == 0x5300 || // Printer
    usb.idProduct == 0x8501 // Bluetooth adapter
)"""
USB_STACK = """((usb.setup_packet != 0) && /* For enumeration; balanced */
(usb.request[0] == 0x80) && /* Get_Descriptor */
(usb.request[1] == 0x06) &&
((usb.actual_length < 2) ||
((usb.request[3] != usb.data[1]) ||
((usb.request[3] == 1) && ((usb.data[0] != 18) || (usb.actual_length != 18))) ||
((usb.request[3] == 2) && ((usb.data[0] < 9) || (usb.actual_length < 9))) ||
((usb.request[4] == 3) && ((usb.data[0] < 4) || (usb.actual_length < 4))))))"""
HCI_STACK = """(((bt.hci.type == 1) && (bt.hci.len < 3)) || /* balanced */
((bt.hci.type == 2) && (bt.hci.len < 4)) ||
((bt.hci.type == 3) && (bt.hci.len < 3)) ||
((bt.hci.type == 4) && (bt.hci.len < 2)))"""
BADUSB = """((usb.pipe == 1) && /* INT (Keystroke); balanced */
((usb.manufacturer != "X") ||
(usb.product != "Y") ||
(usb.serial != "Z") ||
(usb.plugtime != 12345)))"""
CHARGING = "((usb.busnum == 1) && (usb.portnum == 1))"
INVISIBLE = """((bt.hci.type == 1) && /* HCI-CMD */
(bt.hci.command.ogf == 3) && /* Discoverable */
(bt.hci.command.ocf == 58))"""
NO_LE = """((bt.hci.conn == 1) && /* A link exists */
(bt.hci.conn.type == 0x80)) /* BLE link */"""
BLUEBORNE = """(bt.l2cap.cid == 0x1) && /* L2CAP Signaling */
(bt.l2cap.sig.cmd.code == 0x5) &&
(bt.l2cap.sig.cmd.len >= 66)"""
NFC = "nfc.nci.len > 10 && nfc.nci.mt == 1"
ALL = [MOUSE, DESK, USB_STACK, HCI_STACK, BADUSB, CHARGING, INVISIBLE, NO_LE, BLUEBORNE, NFC]
