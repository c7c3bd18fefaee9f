idf_component_register(
    SRCS blobs.c broker.c clock.c console.c files.c http.c main.c microphone.c model_slots.c
        network.c wifi.c
    PRIV_REQUIRES
        sensor bootloader_support esp_app_format esp_driver_gpio esp_driver_i2s esp_driver_uart
        esp_driver_usb_serial_jtag esp_event esp_http_client esp_netif esp_partition esp_timer
        esp_wifi mbedtls mqtt nvs_flash)

siren_embed_model(${COMPONENT_LIB} ${CMAKE_CURRENT_LIST_DIR}/../host_twin/binding/siren.sdm)
