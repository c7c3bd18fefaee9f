dependencies:
  joltwallet/littlefs: "==1.22.3"
